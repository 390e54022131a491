/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own perf events. CPU hotplug must be locked, so that their CPU stays online. */
#ifndef UPMU_EVENT_H
#define UPMU_EVENT_H

#include <linux/perf_event.h>

#include "extack.h"
#include "pmu.h"
#include "request.h"

/* The perf driver of a CPU, which lasts for ever; or an error for upmu_refuse_no_driver(). */
struct pmu *upmu_event_driver(unsigned int cpu);
int upmu_refuse_no_driver(struct upmu_extack *extack, unsigned int cpu, int err);
/*
 * A disabled event, or NULL. x86's driver builds every CPU's PEBS and BTS buffers for its first event
 * and frees them with its last, flushing TLBs on isolated CPUs too; while this one lasts, others come
 * and go without that. It locks hotplug itself. Release it with perf_event_release_kernel().
 */
struct perf_event *upmu_event_hold_driver(void);
/* The raw config of an event, or an error and *problem. Only a raw event needs the driver named. */
int upmu_event_resolve(const struct pmu *driver, unsigned int cpu,
		       const struct upmu_event_spec *event, u64 *code, const char **problem);

/*
 * A guard is a pinned, exclusive event that is active on the given counter. While it is, perf
 * schedules no other hardware event on that CPU. Release it with perf_event_release_kernel().
 * Returns NULL, with the cause, if perf would not have it or something else was there first.
 */
struct perf_event *upmu_guard_create(unsigned int cpu, const struct upmu_counter *place,
				     enum upmu_cause *cause);
bool upmu_is_guard(const struct perf_event *event);

#endif
