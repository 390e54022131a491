/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_CALIBRATE_H
#define UPMU_PROFILE_RUNTIME_CALIBRATE_H

#include "state.h"

void upmu_prof_calibrate(struct thread *t, struct costs *costs);

#endif
