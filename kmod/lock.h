/* SPDX-License-Identifier: GPL-2.0 */
/* The perf events that the module makes: locks, and disabled ones that ask perf a question. */
#ifndef UPMU_LOCK_H
#define UPMU_LOCK_H

#include <linux/perf_event.h>

#include "backend.h"
#include "refusal.h"
#include "request.h"

/* CPU hotplug must be locked for all of these. */

/* The perf driver of a CPU. */
struct pmu *upmu_perf_driver(unsigned int cpu);
int upmu_refuse_no_driver(struct upmu_refusal *why, unsigned int cpu, int err);
/* The raw config that a driver makes of an event. */
int upmu_perf_resolve(const struct pmu *driver, unsigned int cpu, const struct upmu_event *event,
		      u64 *code, const char **problem);

/*
 * A pinned, exclusive event that is active on the given counter: while it is, perf schedules no
 * other hardware event on that CPU. On failure, *cause says who was there first.
 */
struct perf_event *upmu_lock_create(unsigned int cpu, const struct upmu_counter *place,
				    enum upmu_cause *cause);
bool upmu_is_lock(const struct perf_event *event);

#endif
