/* SPDX-License-Identifier: MIT */
/* A finished run, in each format. */
#ifndef UPMU_BENCH_REPORT_REPORT_H
#define UPMU_BENCH_REPORT_REPORT_H

#include "util/format.h"
#include "util/table.h"
#include "bench/harness.h"
#include "util/outfile.h"
#include "bench/schema.h"

enum upmu_status {
	STATUS_OK,
	STATUS_FLAGGED,
	STATUS_UNSUPPORTED,
	STATUS_ABSENT, /* the benchmark did not ask for it, or did not run */
};

extern const char *const upmu_status_names[];

enum upmu_status upmu_report_status(const struct upmu_bench *b, int metric);
/* These are NaN where there is no such figure. */
double upmu_report_ipc(const struct upmu_bench *b);
double upmu_report_rate(const struct upmu_bench *b, double per_iteration);
/* Whether the metric gets a column. */
bool upmu_report_shows(const struct upmu_run *run, int metric);
/* The unit of times in files, where one unit serves all. */
enum upmu_unit upmu_report_unit(const struct upmu_run *run);
struct upmu_word upmu_report_date(void);

/* Fills the table with table number part, from 0; false if there are not that many. */
bool upmu_report_fill_table(const struct upmu_run *run, int part, struct upmu_table *table);
/* Lines that give the source, unit and filter of every column, for the caller to free. */
char *upmu_report_legend(const struct upmu_run *run);

/* Each takes a struct upmu_run. */
upmu_writer upmu_report_table, upmu_report_csv, upmu_report_json, upmu_report_html;

/* plot.c: SVG figures. The second takes the benchmarks of one family. */
void upmu_plot_distribution(FILE *out, const struct upmu_bench *b);
void upmu_plot_scaling(FILE *out, const struct upmu_bench *first, size_t count, bool per_item);

#endif
