/* SPDX-License-Identifier: MIT */
/* The short cut for regions over a few of the module's counters. */
#ifndef UPMU_LIB_SOURCE_FAST_H
#define UPMU_LIB_SOURCE_FAST_H

#include "lib/handle.h"

/* Sets group->fast_start, if the group's events allow. */
void upmu_fast_offer(struct upmu_group *group);

#endif
