/* SPDX-License-Identifier: MIT */
/* What marks a results file as the harness's. Added keys do not change the version. */
#ifndef UPMU_BENCH_SCHEMA_H
#define UPMU_BENCH_SCHEMA_H

#define RESULTS_FORMAT "upmu-bench"
#define RESULTS_VERSION 1

/* Options that come before the command line's; it is how "upmu compare --run" passes its own. */
#define OPTIONS_VARIABLE "UPMU_BENCH_OPTIONS"

#endif
