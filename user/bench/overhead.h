/* SPDX-License-Identifier: MIT */
/*
 * What the harness itself costs: once a sample, once a pause, and once an iteration.
 *
 * The last needs care. The loop's instructions add to the body's, but its cycles overlap with them
 * on most CPUs, and taking those off would turn a latency of 3 into 2. So it comes off only for the
 * events that a test finds additive here, and never off a time.
 */
#ifndef UPMU_BENCH_OVERHEAD_H
#define UPMU_BENCH_OVERHEAD_H

#include "harness.h"

void upmu_overhead_start_pass(struct upmu_run *run);
/* Both leave the body's share of each total. The second learns the overhead when it first needs it. */
void upmu_overhead_remove(const struct upmu_overhead *overhead, struct upmu_reading *reading);
void upmu_overhead_take_off(struct upmu_bench *b, struct upmu_reading *reading);
/*
 * What a body counts once on its way into the loop, given the totals of a batch and of 1, 2 and 3
 * iterations. NaN if its iterations differ.
 */
#define ENTRY_CALLS 3
double upmu_overhead_entry(double batch_total, uint64_t batch, const double totals[ENTRY_CALLS]);
void upmu_overhead_note_speed(struct upmu_run *run);

#endif
