/* SPDX-License-Identifier: MIT */
/*
 * Rounds in which every benchmark has a turn, in a new order each time. All go on until the last is
 * stable, so that all have seen the same stretch of the machine's moods.
 */
#ifndef UPMU_BENCH_SCHEDULE_H
#define UPMU_BENCH_SCHEDULE_H

#include "harness.h"

/* The first pass's counters are open. If a later pass's are refused, it sets run->incomplete. */
void upmu_schedule_run(struct upmu_run *run);

#endif
