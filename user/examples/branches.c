// SPDX-License-Identifier: MIT
/*
 * The price of a mispredicted branch. The argument is the percentage of branches that are taken, at
 * random: 0 and 100 are easy to predict, and 50 is impossible. The branchless twin does the same
 * sum at one speed. Try -e cycles,branches,branch-misses.
 */
#include <stdbool.h>
#include <stdlib.h>

#include <upmu/bench.h>

/* More outcomes than a predictor can learn by heart. */
#define COUNT (1 << 17)

static bool taken[COUNT];

static void toss_coins(struct upmu_bench *b)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int i = 0; i < COUNT; i++)
		taken[i] = nrand48(seed) % 100 < upmu_bench_arg(b);
	upmu_bench_items(b, COUNT);
}

UPMU_BENCH(branch, UPMU_STEPS(0, 100, 25), UPMU_SETUP(toss_coins))
{
	UPMU_LOOP(b) {
		long sum = 0;

		for (long i = 0; i < COUNT; i++) {
			if (taken[i]) {
				sum += i;
				/* A barrier cannot be made conditional, so the branch stays. */
				upmu_hide(sum);
			}
		}
		upmu_keep(sum);
	}
}

UPMU_BENCH(branchless, UPMU_STEPS(0, 100, 25), UPMU_SETUP(toss_coins))
{
	UPMU_LOOP(b) {
		long sum = 0;

		for (long i = 0; i < COUNT; i++) {
			sum += taken[i] * i;
			upmu_hide(sum);
		}
		upmu_keep(sum);
	}
}
