/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_ASSIGN_H
#define UPMU_ASSIGN_H

#include "pmu.h"

bool upmu_assign(const u64 *allowed, unsigned int count, u64 usable, u64 fixed, u8 *counter);

/*
 * A set of events, as a mask of their positions, that outnumber the counters which they can use
 * between them; or 0 if all fit.
 */
u32 upmu_assign_conflict(const u64 *allowed, unsigned int count, u64 usable, u64 *counters);

#endif
