// SPDX-License-Identifier: MIT
/* Functions whose code the loader chooses. Compilers have target_clones for x86 alone, so far. */
#ifdef __x86_64__
#define CLONED __attribute__((target_clones("sse4.2", "default")))
#else
#define CLONED
#endif

static volatile int sink;

int exported(void);

CLONED int exported(void)
{
	return sink;
}

CLONED static int hidden(void)
{
	return sink + 1;
}

static int target(void)
{
	return sink + 2;
}

__attribute__((no_instrument_function, used)) static int (*resolve(void))(void)
{
	return target;
}

int indirect(void) __attribute__((ifunc("resolve")));

int main(void)
{
	return exported() + exported() + hidden() + indirect() != 3;
}
