/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_SLOW_H
#define UPMU_PROFILE_RUNTIME_SLOW_H

#include "stack.h"

DIRECT void upmu_prof_slow_path(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t key,
				enum operation op);

#endif
