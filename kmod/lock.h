/* SPDX-License-Identifier: GPL-2.0 */
/* The perf event that keeps perf off a CPU's counters. */
#ifndef UPMU_LOCK_H
#define UPMU_LOCK_H

#include <linux/perf_event.h>

#include "pmu.h"
#include "uapi/upmu_uapi.h"

/*
 * A pinned, exclusive event that is active on the given counter: while it is, perf schedules no
 * other hardware event on that CPU. On failure, *cause says who was there first. CPU hotplug
 * must be locked.
 */
struct perf_event *upmu_guard_create(unsigned int cpu, const struct upmu_counter *place,
				     enum upmu_cause *cause);
bool upmu_is_guard(const struct perf_event *event);

#endif
