/* SPDX-License-Identifier: MIT */
/* Runs every check, in every way of counting, on every type of core. */
#ifndef UPMU_SELFTEST_SELFTEST_H
#define UPMU_SELFTEST_SELFTEST_H

#include "trial.h"

struct selftest {
	struct trial *trial; /* by type of core, then way, then check */
	size_t trials;
};

/*
 * Uses one or two of these CPUs for each type, and leaves out a type that has none of them. The
 * caller frees test->trial.
 */
void selftest_run(struct selftest *test, const struct upmu_cpus *cpus);

#endif
