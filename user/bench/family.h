/* SPDX-License-Identifier: MIT */
/* The benchmarks that a program declares. */
#ifndef UPMU_BENCH_FAMILY_H
#define UPMU_BENCH_FAMILY_H

#include <regex.h>

#include "harness.h"

/* Fills run->bench with those that the filter lets through. Fails with -ENOENT, -EEXIST or -EINVAL. */
int upmu_families_expand(struct upmu_run *run, const regex_t *filter);

#endif
