/* SPDX-License-Identifier: MIT */
/* The functions that --only and --skip can choose from. */
#ifndef UPMU_PROFILE_REPORT_LIST_H
#define UPMU_PROFILE_REPORT_LIST_H

#include "profile/symbols/filter.h"

/* Writes to standard output. Fails with -ENOEXEC, or -ENODATA if nothing is instrumented. */
int list_functions(const char *program, const struct profile_filter *filter, bool json);

#endif
