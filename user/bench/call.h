/* SPDX-License-Identifier: MIT */
/* Calls a benchmark's hooks and body, and keeps what came of it. */
#ifndef UPMU_BENCH_CALL_H
#define UPMU_BENCH_CALL_H

#include "harness.h"

enum upmu_call_kind {
	CALL_STEADY, /* as a plain program would: the clean-up hook follows, and nothing else */
	CALL_SAMPLE, /* with all that --reset asks for */
};

/* Both are false if the benchmark has stopped. The reading has the harness's own cost taken off. */
bool upmu_call_set_up(struct upmu_bench *b);
bool upmu_call_body(struct upmu_bench *b, uint64_t iterations, enum upmu_call_kind kind,
		    struct upmu_reading *reading);
void upmu_call_tear_down(struct upmu_bench *b);

/* Whether the calls of this pass measure that metric. */
bool upmu_call_measures(const struct upmu_bench *b, int metric);
/* A metric per iteration, less the time that other programs took; NaN if that cannot be known. */
double upmu_call_alone(const struct upmu_bench *b, const struct upmu_reading *reading, int metric);
/* Adds the reading to b->split. */
void upmu_call_note_split(struct upmu_bench *b, const struct upmu_reading *reading);
/* Brings b->summary[metric] up to date, and returns it. */
const struct upmu_summary *upmu_call_summary(struct upmu_bench *b, int metric);

#endif
