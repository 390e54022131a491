/* SPDX-License-Identifier: MIT */
/* What a reader should know before believing the numbers. */
#ifndef UPMU_BENCH_WARNINGS_H
#define UPMU_BENCH_WARNINGS_H

#include "harness.h"

void upmu_warn(struct upmu_run *run, const struct upmu_bench *b, const char *code,
	       const char *format, ...) __attribute__((format(printf, 4, 5)));
/* After upmu_marks_assign(). The warnings about the whole run come before any benchmark's. */
void upmu_warnings_collect(struct upmu_run *run);

#endif
