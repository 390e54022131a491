/* SPDX-License-Identifier: MIT */
/* One benchmark's turn: set-up, a little warm-up since others ran before it, and a few samples. */
#ifndef UPMU_BENCH_TURN_H
#define UPMU_BENCH_TURN_H

#include "harness.h"

/* Each leaves b set up, if it still runs. The first finds the batch, and the steady state. */
void upmu_turn_warm_up(struct upmu_bench *b);
void upmu_turn_take(struct upmu_bench *b);

#endif
