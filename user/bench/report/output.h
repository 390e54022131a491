/* SPDX-License-Identifier: MIT */
/* Sends a run's reports where they belong, and its messages to standard error. */
#ifndef UPMU_BENCH_REPORT_OUTPUT_H
#define UPMU_BENCH_REPORT_OUTPUT_H

#include "report.h"

/* Fills run->path, as a benchmark may change the working folder. -EINVAL if two paths are one. */
int upmu_output_locate(struct upmu_run *run);
/* Replaces the files of an earlier run with ones that say that this run has not ended. */
void upmu_output_retire_old(const struct upmu_run *run);
/* Writes every report, whichever of them fail. Returns an exit status. */
int upmu_output_finish(struct upmu_run *run);
/* Prints upmu_error() and the advice, which may be empty. */
void upmu_output_error(const struct upmu_run *run, const char *advice);

#endif
