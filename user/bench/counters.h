/* SPDX-License-Identifier: MIT */
/* Which events are counted in which pass. One pass is open at a time, so nothing is multiplexed. */
#ifndef UPMU_BENCH_COUNTERS_H
#define UPMU_BENCH_COUNTERS_H

#include "harness.h"

enum upmu_status {
	STATUS_OK,
	STATUS_FLAGGED,
	STATUS_UNSUPPORTED,
	STATUS_ABSENT, /* the benchmark did not ask for it, or did not run */
};

/* The first also gives each benchmark its series. The first two fail as upmu_open() does. */
int upmu_counters_plan(struct upmu_run *run);
int upmu_counters_open(struct upmu_run *run, int pass);
void upmu_counters_close(struct upmu_run *run);
/* The metric of that event and filter (NULL for any) if it is counted, or -1. */
int upmu_counters_find(const struct upmu_run *run, const char *event, const char *filter);
/* Time off the CPU is in such a metric, but not in a thread's own counts. */
bool upmu_metric_follows_wall(const struct upmu_run *run, int metric);
enum upmu_status upmu_metric_status(const struct upmu_bench *b, int metric);

#endif
