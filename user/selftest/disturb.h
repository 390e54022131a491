/* SPDX-License-Identifier: MIT */
/* Checks that a count stays right, or is flagged, across what breaks other enable modules. */
#ifndef UPMU_SELFTEST_DISTURB_H
#define UPMU_SELFTEST_DISTURB_H

#include "trial.h"

void check_idle(struct trial *trial);
void check_switches(struct trial *trial);
void check_migration(struct trial *trial);
void check_perf_run(struct trial *trial);
void check_wrap(struct trial *trial);

#endif
