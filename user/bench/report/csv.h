/* SPDX-License-Identifier: MIT */
/* One row for each benchmark. */
#ifndef UPMU_BENCH_REPORT_CSV_H
#define UPMU_BENCH_REPORT_CSV_H

#include "report.h"

upmu_writer upmu_report_csv;

#endif
