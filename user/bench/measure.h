/* SPDX-License-Identifier: MIT */
/*
 * One call of a body. From the outside in: the scheduler's view, then for each timed section the
 * CPU clock, the counters, the wall clock and the GPU's timer. Whatever runs inside the counters
 * takes the same path every time, so that its count can be taken off exactly.
 */
#ifndef UPMU_BENCH_MEASURE_H
#define UPMU_BENCH_MEASURE_H

#include "harness.h"

/* The caller frees it. */
struct upmu_measure *upmu_measure_new(struct upmu_run *run);
/* The reading means nothing if b was skipped or failed. */
struct upmu_reading upmu_measure_call(struct upmu_bench *b, upmu_bench_fn *body,
				      uint64_t iterations, bool cold);

#endif
