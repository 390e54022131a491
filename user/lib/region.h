/* SPDX-License-Identifier: MIT */
/* Regions, for any source and any events. fast.c has a short cut for the module. */
#ifndef UPMU_LIB_REGION_H
#define UPMU_LIB_REGION_H

#include "handle.h"

/* Chooses and calibrates the group for the caller's core, so that the first region need not. */
void upmu_region_prepare(struct upmu *u);
void upmu_region_start(struct upmu *u, struct upmu_sample *s);
/* Fills in s from its start and this other end, and returns its flags. */
uint32_t upmu_region_finish(struct upmu_sample *s, const struct upmu_snapshot *stop);

#endif
