/* SPDX-License-Identifier: MIT */
/* Reads a run of upmu's harness. */
#ifndef UPMU_COMPARE_HARNESS_H
#define UPMU_COMPARE_HARNESS_H

#include "entry.h"

/* Fails with -EINVAL. */
int compare_read_harness(const struct compare_reader *reader,
			 const struct compare_entries *entries);

#endif
