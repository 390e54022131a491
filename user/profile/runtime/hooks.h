/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_HOOKS_H
#define UPMU_PROFILE_RUNTIME_HOOKS_H

#include <upmu/profile.h>

/* The hooks, by names that are never looked up at run time. */
void upmu_prof_enter(void *function, void *site);
void upmu_prof_exit(void *function, void *site);
void upmu_prof_zone_begin(struct upmu_zone *zone);
void upmu_prof_zone_end(struct upmu_zone *zone);

UPMU_API void __cyg_profile_func_enter(void *function, void *site);
UPMU_API void __cyg_profile_func_exit(void *function, void *site);

#endif
