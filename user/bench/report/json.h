/* SPDX-License-Identifier: MIT */
/* The results file: Google Benchmark's layout, with keys added. */
#ifndef UPMU_BENCH_REPORT_JSON_H
#define UPMU_BENCH_REPORT_JSON_H

#include "report.h"

upmu_writer upmu_report_json;

#endif
