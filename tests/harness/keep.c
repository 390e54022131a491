// SPDX-License-Identifier: MIT
/*
 * Each value comes from a page of its own that nothing else reads, so the page is resident
 * afterwards only if the value was computed. Prints what was. This is C and C++.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <upmu/keep.h>

struct small {
	char a, b, c;
};

struct large {
	double x[8];
	int n;
};

typedef float four __attribute__((vector_size(16)));
typedef int eight __attribute__((vector_size(32)));
typedef short narrow __attribute__((vector_size(8)));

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
	const four quad = { 1, 2, 3, 4 };
	const eight octet = { 1, 2, 3, 4, 5, 6, 7, 8 };
	const narrow pair = { 1, 2, 3, 4 };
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
	upmu_keep(quad * (float)*page);
	tell("vector");
	upmu_keep(octet * *page);
	tell("wide");
	upmu_keep(pair * (short)*page);
	tell("narrow");
	large = make_large();
	upmu_keep(&large);
	tell("pointee");
	memcpy(array, page, sizeof(array));
	upmu_keep(array);
	tell("array");
}

/* Enough that malloc() maps new pages, even if huge ones. */
#define BYTES (64 << 20)

static long faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt;
}

/* Nothing reads the buffer, and its address goes nowhere, so only the barrier keeps the stores. */
#define TELL_STORES(type, value)                                                       \
	do {                                                                           \
		type *buffer = (type *)aligned_alloc(16, BYTES);                       \
		long before = faults();                                                \
                                                                                       \
		for (size_t i = 0; i < BYTES / sizeof(type); i += 4096 / sizeof(type)) \
			KEEP_STORE(buffer, i, value);                                  \
		if (faults() - before >= 16)                                           \
			printf("stored-" #type " ");                                   \
		free(buffer);                                                          \
	} while (0)

#ifdef __cplusplus
#define KEEP_STORE(buffer, i, value) upmu_keep((buffer)[i] = (value))
#else
#define KEEP_STORE(buffer, i, value) upmu_keep(((buffer)[i] = (value), buffer))
#endif

static void keep_stores(void)
{
	const four quad = { 1, 2, 3, 4 };

	TELL_STORES(long, 7);
	TELL_STORES(double, 7.5);
	TELL_STORES(four, quad);
}

static void hide_values(void)
{
	struct large large = { { 0 }, 5 };
	eight octet = { 5 };
	narrow pair = { 5 };
	double real = 5;
	int whole = 5, calls = 0;

	upmu_hide(whole);
	upmu_hide(real);
	upmu_hide(large);
	upmu_hide(octet);
	upmu_hide(pair);
	if (!__builtin_constant_p(whole) && !__builtin_constant_p(real) &&
	    !__builtin_constant_p(large.n) && whole == 5 && real == 5 && large.n == 5 &&
	    octet[0] == 5 && pair[0] == 5)
		printf("hidden ");
#ifdef __cplusplus
	volatile int shaky = 1;
	enum class kind : char {
		one
	} which = kind::one;

	upmu_keep(shaky);
	upmu_keep(which);
	upmu_keep(nullptr);
	upmu_keep(&large::n);
	upmu_keep("text");
#endif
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
	keep_stores();
	hide_values();
	putchar('\n');
	return 0;
}
