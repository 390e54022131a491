/* SPDX-License-Identifier: MIT */
#ifndef UPMU_SELFTEST_COUNTERS_H
#define UPMU_SELFTEST_COUNTERS_H

#include "trial.h"

/* Counts the known loop on every counter at once, and names those that are wrong. */
void check_counters(struct trial *trial);

#endif
