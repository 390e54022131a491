/* SPDX-License-Identifier: GPL-2.0 */
/* What the module asks of perf's driver. CPU hotplug must be locked. */
#ifndef UPMU_EVENT_H
#define UPMU_EVENT_H

#include <linux/perf_event.h>

#include "extack.h"
#include "request.h"

/* A disabled event on a CPU. */
struct perf_event *upmu_event_create(struct perf_event_attr *attr, unsigned int cpu,
				     perf_overflow_handler_t mark);
/* The perf driver of a CPU. */
struct pmu *upmu_event_driver(unsigned int cpu);
int upmu_refuse_no_driver(struct upmu_extack *extack, unsigned int cpu, int err);
/* The raw config that a driver makes of an event. */
int upmu_event_resolve(const struct pmu *driver, unsigned int cpu,
		       const struct upmu_event_spec *event, u64 *code, const char **problem);

#endif
