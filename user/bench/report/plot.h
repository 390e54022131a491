/* SPDX-License-Identifier: MIT */
/* SVG figures. */
#ifndef UPMU_BENCH_REPORT_PLOT_H
#define UPMU_BENCH_REPORT_PLOT_H

#include "report.h"

void upmu_plot_distribution(FILE *out, const struct upmu_bench *b);
/* Takes the benchmarks of one family. */
void upmu_plot_scaling(FILE *out, const struct upmu_bench *first, size_t count, bool per_item);

#endif
