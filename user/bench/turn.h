/* SPDX-License-Identifier: MIT */
/* One benchmark's turn: set-up, a little warm-up since others ran before it, and a few samples. */
#ifndef UPMU_BENCH_TURN_H
#define UPMU_BENCH_TURN_H

#include "harness.h"

/* Each leaves b set up, if it still runs. */
void upmu_turn_warm_up(struct upmu_bench *b);
void upmu_turn_take(struct upmu_bench *b);
void upmu_turn_find_entry(struct upmu_bench *b);
void upmu_turn_tear_down(struct upmu_bench *b);
/* Brings b->summary[metric] up to date, and returns it. */
const struct upmu_summary *upmu_turn_summary(struct upmu_bench *b, int metric);

#endif
