/* SPDX-License-Identifier: MIT */
/*
 * Samples are short, and each is a call of its own. A flush in one of a million iterations may fall
 * between them, or never come if the body starts afresh in each call. So after its samples a
 * benchmark runs one long loop, as a plain program would, and longer ones if that tells another story.
 */
#ifndef UPMU_BENCH_LONGLOOP_H
#define UPMU_BENCH_LONGLOOP_H

#include "harness.h"

/* Adds to each series' long loops, and lowers b->steady_faults. Leaves b set up, if it still runs. */
void upmu_longloop_run(struct upmu_bench *b);

#endif
