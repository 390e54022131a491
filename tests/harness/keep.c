// SPDX-License-Identifier: MIT
/*
 * Each value comes from a page of its own that nothing else reads, so the page is resident
 * afterwards only if the value was computed. Prints what was. This is C and C++.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <upmu/keep.h>

struct small {
	char a, b, c;
};

struct large {
	double x[8];
	int n;
};

static int *page;

static void fresh_page(void)
{
	page = (int *)mmap(NULL, 1, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static void tell(const char *what)
{
	unsigned char resident = 0;

	if (!mincore(page, 1, &resident) && (resident & 1))
		printf("%s ", what);
	fresh_page();
}

static struct small make_small(void)
{
	struct small s = { 1, (char)*page, 3 };

	return s;
}

static struct large make_large(void)
{
	struct large s = { { 0 }, *page };

	return s;
}

static void keep_values(void)
{
	struct large large;
	int array[16];

	upmu_keep(*page * 3);
	tell("int");
	upmu_keep(*page != 0);
	tell("bool");
	upmu_keep(page + *page);
	tell("pointer");
	upmu_keep((float)*page / 3);
	tell("float");
	upmu_keep(*page / 3.0);
	tell("double");
	upmu_keep(*page / 3.0L);
	tell("long-double");
	upmu_keep((__int128)*page << 70);
	tell("int128");
	upmu_keep(make_small());
	tell("small");
	upmu_keep(make_large());
	tell("large");
	large = make_large();
	upmu_keep(&large);
	tell("pointee");
	memcpy(array, page, sizeof(array));
	upmu_keep(array);
	tell("array");
}

static void hide_values(void)
{
	struct large large = { { 0 }, 5 };
	double real = 5;
	int whole = 5, calls = 0;

	upmu_hide(whole);
	upmu_hide(real);
	upmu_hide(large);
	if (!__builtin_constant_p(whole) && !__builtin_constant_p(real) &&
	    !__builtin_constant_p(large.n) && whole == 5 && real == 5 && large.n == 5)
		printf("hidden ");
	upmu_keep(++calls);
	if (calls == 1)
		printf("once");
}

int main(void)
{
	fresh_page();
	/* The control: with no barrier, the work goes. */
	(void)make_large();
	tell("unkept");
	keep_values();
	hide_values();
	putchar('\n');
	return 0;
}
