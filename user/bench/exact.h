/* SPDX-License-Identifier: MIT */
/*
 * Takes off a count what is not the iterations': the body's entry, and interrupts.
 *
 * The compiler puts a body's constants and the loop's padding before the loop but after its start,
 * where they would add a share that depends on the batch size. Short calls tell them from the
 * iterations. On x86 each interrupt also adds an instruction, and none ever takes one away.
 */
#ifndef UPMU_BENCH_EXACT_H
#define UPMU_BENCH_EXACT_H

#include "harness.h"

#define ENTRY_CALLS 3

/* For the events of this pass that add up. Leaves b set up, if it still runs. */
void upmu_exact_settle(struct upmu_bench *b);

/*
 * What a body counts once on its way into the loop, given the totals of a batch, which may be up to
 * slack too high, and of 1, 2 and 3 iterations. NaN if its iterations differ.
 */
double upmu_exact_entry(double batch_total, double slack, uint64_t batch,
			const double totals[ENTRY_CALLS]);
/* Lowers each total by entry, and to least if it then lies within slack above that. */
void upmu_exact_level(struct upmu_series *series, uint64_t batch, double entry, double least,
		      double slack);

#endif
