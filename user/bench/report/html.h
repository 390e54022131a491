/* SPDX-License-Identifier: MIT */
/* One page that needs no script and no other file. */
#ifndef UPMU_BENCH_REPORT_HTML_H
#define UPMU_BENCH_REPORT_HTML_H

#include "report.h"

upmu_writer upmu_report_html;

#endif
