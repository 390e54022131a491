// SPDX-License-Identifier: MIT
/* Usage: profile-calls SHAPE CALLS. Makes about that many calls, and prints the ns that each took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <upmu/clock.h>

#define APART static __attribute__((noinline))
#define UNSEEN static inline __attribute__((always_inline, no_instrument_function))
#define TEN(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9)
#define SIXTEEN(f) TEN(f) f(10) f(11) f(12) f(13) f(14) f(15)
/* Each function of the tree calls any of ten, five deep. */
#define DEPTH 5
#define NODES 111110

static volatile uint64_t sink;

UNSEEN uint32_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> 32;
}

#define CALLEE(n)                  \
	APART void callee##n(void) \
	{                          \
		sink = n;          \
	}
#define CALLEE_NAME(n) callee##n,
SIXTEEN(CALLEE)

APART void leaf(long calls)
{
	while (calls--)
		callee0();
}

APART void sixteen(long calls)
{
	static void (*const callees[])(void) = { SIXTEEN(CALLEE_NAME) };

	while (calls--)
		callees[next_random() % 16]();
}

static void (*const branches[10])(int depth, int width);

UNSEEN void descend(int depth, int width)
{
	for (int i = 0; depth && i < width; i++)
		branches[width == 1 ? next_random() % 10 : (uint32_t)i](depth - 1, width);
}

#define BRANCH(n)                                  \
	APART void branch##n(int depth, int width) \
	{                                          \
		descend(depth, width);             \
		sink = n;                          \
	}
#define BRANCH_NAME(n) branch##n,
TEN(BRANCH)
static void (*const branches[10])(int depth, int width) = { TEN(BRANCH_NAME) };

APART void tree_in_order(long calls)
{
	for (; calls > 0; calls -= NODES)
		descend(DEPTH, 10);
}

APART void tree_at_random(long calls)
{
	for (; calls > 0; calls -= DEPTH)
		descend(DEPTH, 1);
}

APART void two_clock_reads(long calls)
{
	while (calls--) {
		sink = upmu_ticks();
		sink = upmu_ticks();
	}
}

UNSEEN double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long calls);
	} shapes[] = { { "leaf", leaf },
		       { "sixteen", sixteen },
		       { "tree-in-order", tree_in_order },
		       { "tree-at-random", tree_at_random },
		       { "clock", two_clock_reads } };

	for (size_t i = 0; argc == 3 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		long calls = strtol(argv[2], NULL, 10);
		double start = now();

		if (strcmp(argv[1], shapes[i].name) != 0)
			continue;
		shapes[i].run(calls);
		printf("%.2f\n", (now() - start) / (double)calls);
		return 0;
	}
	return 2;
}
