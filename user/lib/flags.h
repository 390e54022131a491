/* SPDX-License-Identifier: MIT */
/* Whether a region can be trusted, from its two ends alone. Each function returns UPMU_F_* flags. */
#ifndef UPMU_LIB_FLAGS_H
#define UPMU_LIB_FLAGS_H

#include "handle.h"

uint32_t upmu_flags_lease(const struct upmu_snapshot *start, const struct upmu_snapshot *stop);
/* same_type says whether both ends' cores are of one type. */
uint32_t upmu_flags_machine(const struct upmu_snapshot *start, const struct upmu_snapshot *stop,
			    bool same_type);
/* own_type has the CPUs that the group counts on; it is NULL where all cores are alike. */
uint32_t upmu_flags_perf(const struct upmu_snapshot *start, const struct upmu_snapshot *stop,
			 const struct upmu_cpus *own_type);

#endif
