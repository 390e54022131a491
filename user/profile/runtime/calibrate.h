/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_CALIBRATE_H
#define UPMU_PROFILE_RUNTIME_CALIBRATE_H

#include "state.h"

/* Sets t->costs. t is the caller's own. */
void upmu_prof_calibrate(struct thread *t);

#endif
