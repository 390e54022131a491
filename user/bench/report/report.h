/* SPDX-License-Identifier: MIT */
/* The figures that every format shows. The writer of a format takes a struct upmu_run. */
#ifndef UPMU_BENCH_REPORT_REPORT_H
#define UPMU_BENCH_REPORT_REPORT_H

#include "bench/counters.h"
#include "bench/marks.h"
#include "bench/schema.h"
#include "util/format.h"
#include "util/outfile.h"

extern const char *const upmu_status_names[];

/*
 * These are NaN where there is no such figure. The first two are per iteration: the CPU time of other
 * threads and children, and the wall time without the trim or eviction that --reset asked for.
 */
double upmu_report_elsewhere(const struct upmu_bench *b);
double upmu_report_steady(const struct upmu_bench *b);
double upmu_report_ipc(const struct upmu_bench *b);
double upmu_report_rate(const struct upmu_bench *b, double per_iteration);
/* The unit of times in files, where one unit serves all. */
enum upmu_unit upmu_report_unit(const struct upmu_run *run);
struct upmu_word upmu_report_date(void);

#endif
