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
/* Measures it when it is first asked for. It is valid until the next call of this function. */
struct upmu_overhead *upmu_overhead_learn(struct upmu_bench *b);
/* Both leave the body's share of each total. The second learns a pause's cost if it has to. */
void upmu_overhead_remove(const struct upmu_overhead *overhead, struct upmu_reading *reading);
void upmu_overhead_take_off(struct upmu_bench *b, struct upmu_overhead *overhead,
			    struct upmu_reading *reading);
void upmu_overhead_note_speed(struct upmu_run *run);

#endif
