/* SPDX-License-Identifier: MIT */
/* Event names, and what they come to on each type of core. */
#ifndef UPMU_LIB_EVENT_H
#define UPMU_LIB_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#include <upmu_uapi.h>

#include "cpus.h"

#define UPMU_MAX_CORE_TYPES 4

/* One core PMU. A machine with none has one entry, with every CPU and an empty name. */
struct upmu_core_type {
	char name[64]; /* its folder in sysfs: "cpu", "cpu_atom", "armv8_cortex_a57" */
	uint32_t perf_type;
	struct upmu_cpus cpus;
	char model[32]; /* libpfm4's name for it, where libpfm4 cannot find that out; else empty */
};

struct upmu_topology {
	int count;
	struct upmu_core_type type[UPMU_MAX_CORE_TYPES]; /* by their first CPU */
	const char *root; /* the folder that holds sys/; "" for this machine */
};

enum upmu_event_kind {
	UPMU_EVENT_HARDWARE,
	UPMU_EVENT_SOFTWARE, /* config is a PERF_COUNT_SW_* */
	UPMU_EVENT_TICKS, /* the name "ticks": TSC or CNTVCT_EL0 */
};

struct upmu_encoding {
	bool known; /* false if this type of core has no event of that name */
	uint32_t type; /* PERF_TYPE_HARDWARE, _HW_CACHE, _RAW or _SOFTWARE; never a PMU's own */
	uint64_t config, config1, config2;
};

struct upmu_event {
	char name[UPMU_MAX_NAME]; /* canonical, with no filter; parses to the same event */
	enum upmu_event_kind kind;
	uint32_t filter; /* UPMU_FILTER_*; 0 unless the kind is hardware */
	struct upmu_encoding on[UPMU_MAX_CORE_TYPES]; /* in the topology's order */
};

struct upmu_events {
	int count;
	struct upmu_event event[UPMU_MAX_EVENTS];
};

/* This machine's, read once. */
const struct upmu_topology *upmu_topology(void);
/* root must outlive the topology. */
void upmu_topology_read(struct upmu_topology *topology, const char *root);
/* A CPU of no known type, such as an offline one, goes with the first. */
int upmu_topology_type_of(const struct upmu_topology *topology, unsigned int cpu);

/*
 * Fails with -EINVAL for a bad or unknown name, and -E2BIG for too many; not for a known event that
 * this machine cannot count.
 */
int upmu_events_parse(struct upmu_events *events, const char *list);
int upmu_events_parse_on(const struct upmu_topology *topology, struct upmu_events *events,
			 const char *list);
/* Beyond the one that selects the event. The module programs no such register. */
bool upmu_encoding_needs_register(const struct upmu_encoding *encoding);
bool upmu_encoding_equal(const struct upmu_encoding *a, const struct upmu_encoding *b);
/* "u", "k", "uk" or "". */
const char *upmu_filter_name(uint32_t filter);

#endif
