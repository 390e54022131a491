/* SPDX-License-Identifier: MIT */
/* The CPU time of the process's other threads and of its descendants, which no counter here sees. */
#ifndef UPMU_BENCH_ELSEWHERE_H
#define UPMU_BENCH_ELSEWHERE_H

#include <stdint.h>

/*
 * In ns, from no particular origin. Two clocks cannot be read at once, so these are bounds from
 * above and below: a later "least" less an earlier "most" is positive only if others did run. A
 * thread that is running on another CPU is brought up to date at that CPU's ticks.
 */
int64_t upmu_elsewhere_most(void);
int64_t upmu_elsewhere_least(void);

#endif
