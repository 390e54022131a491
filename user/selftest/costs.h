/* SPDX-License-Identifier: MIT */
#ifndef UPMU_SELFTEST_COSTS_H
#define UPMU_SELFTEST_COSTS_H

#include "trial.h"

/* Fills in trial->costs. */
void check_costs(struct trial *trial);

#endif
