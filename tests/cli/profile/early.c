// SPDX-License-Identifier: MIT
/* Code that runs before main(). Built as a library too, whose resolver runs sooner still. */
#include "scene.h"

#ifndef RESOLVER_CALLS
#define RESOLVER_CALLS 3
#endif

APART int chosen(int value)
{
	return value + 1;
}

APART __attribute__((used)) int (*resolver(void))(int)
{
	for (int i = 0; i < RESOLVER_CALLS; i++)
		leaf();
	return chosen;
}

static int dispatched(int value) __attribute__((ifunc("resolver")));

#ifdef __x86_64__
__attribute__((target_clones("sse4.2", "default")))
#endif
static int
cloned(int value)
{
	return value + (int)sink;
}

APART __attribute__((constructor)) void constructor(void)
{
	char *volatile text = strdup("an allocator may be the program's own");

	sink = dispatched(0);
	sink = cloned(0);
	free(text);
}

#ifndef LIBRARY
APART void preinit(void)
{
	leaf();
}

__attribute__((section(".preinit_array"), used)) static void (*const run_preinit)(void) = preinit;

int main(void)
{
	for (int i = 0; i < 7; i++)
		sink = dispatched(i) + cloned(i);
	return 0;
}
#endif
