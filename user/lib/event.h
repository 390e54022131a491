/* SPDX-License-Identifier: MIT */
/* Event names, and what they come to on each type of core. */
#ifndef UPMU_LIB_EVENT_H
#define UPMU_LIB_EVENT_H

#include "topology.h"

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
