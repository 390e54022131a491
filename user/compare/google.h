/* SPDX-License-Identifier: MIT */
/* Reads a run of Google Benchmark, of any release. */
#ifndef UPMU_COMPARE_GOOGLE_H
#define UPMU_COMPARE_GOOGLE_H

#include "entry.h"

/* Fails with -EINVAL. */
int compare_read_google(const struct compare_reader *reader, const struct compare_entries *entries);

#endif
