/* SPDX-License-Identifier: MIT */
/* What holds for any input to the parsers. Each check returns NULL, or the property that broke. */
#ifndef UPMU_TESTS_PROPERTIES_H
#define UPMU_TESTS_PROPERTIES_H

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <upmu.h>

#include "lib/error.h"
#include "lib/event.h"

static inline bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

static inline const char *check_refusal(int err)
{
	if (err != -EINVAL && err != -E2BIG)
		return "a refusal is -EINVAL or -E2BIG";
	if (!is_printable(upmu_error()) || !strstr(upmu_error(), "; "))
		return "a refusal is one line, with a cause and a cure";
	return NULL;
}

static inline const char *check_cpu_list(const char *text)
{
	static char formatted[6 * UPMU_MAX_CPUS];
	struct upmu_cpus cpus = { { 0x5a } }, again = cpus;
	int err;

	upmu_fail(0, "%s", "");
	err = upmu_cpus_parse(&cpus, text);
	if (err && memcmp(&cpus, &again, sizeof(cpus)) != 0)
		return "a refusal changes nothing";
	if (err)
		return check_refusal(err);
	if (!upmu_cpus_count(&cpus))
		return "a list names at least one CPU";
	if (upmu_cpus_parse(&again, upmu_cpus_format(&cpus, formatted, sizeof(formatted))) ||
	    memcmp(&cpus, &again, sizeof(cpus)) != 0)
		return "a formatted set parses to itself";
	return NULL;
}

static inline const char *check_event(const struct upmu_topology *topology,
				      const struct upmu_event *event)
{
	char text[UPMU_MAX_NAME + 8];
	struct upmu_events again;

	if (!event->name[0] || !is_printable(event->name))
		return "a canonical name is printable";
	if ((event->kind == UPMU_EVENT_HARDWARE) != (event->filter != 0))
		return "hardware events have a filter, and no others do";
	snprintf(text, sizeof(text), "%s%s%s", event->name, event->filter ? ":" : "",
		 upmu_filter_name(event->filter));
	if (upmu_events_parse_on(topology, &again, text) || again.count != 1)
		return "a canonical name parses";
	if (strcmp(again.event[0].name, event->name) != 0)
		return "a canonical name is its own canonical name";
	if (again.event[0].kind != event->kind || again.event[0].filter != event->filter)
		return "a canonical name keeps its kind and filter";
	for (int i = 0; i < UPMU_MAX_CORE_TYPES; i++)
		if (!upmu_encoding_equal(&again.event[0].on[i], &event->on[i]))
			return "a canonical name has the same encodings";
	return NULL;
}

static inline const char *check_event_list(const struct upmu_topology *topology, const char *text)
{
	struct upmu_events events;
	const char *broken = NULL;
	int err;

	upmu_fail(0, "%s", "");
	err = upmu_events_parse_on(topology, &events, text);
	if (err)
		return events.count ? "a refused list has no events" : check_refusal(err);
	if (events.count < 1 || events.count > UPMU_MAX_EVENTS)
		return "a list has 1 to 32 events";
	for (int i = 0; i < events.count && !broken; i++)
		broken = check_event(topology, &events.event[i]);
	return broken;
}

#endif
