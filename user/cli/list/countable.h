/* SPDX-License-Identifier: MIT */
/* Whether a type of core can count an event. */
#ifndef UPMU_CLI_LIST_COUNTABLE_H
#define UPMU_CLI_LIST_COUNTABLE_H

#include "lib/event.h"

enum countable {
	COUNTABLE_NO,
	COUNTABLE_UNKNOWN,
	COUNTABLE_YES
};

/* Opens the event with perf, disabled, on that core type, and closes it. Returns 0 or errno. */
typedef int countable_probe(const struct upmu_event *event, const struct upmu_topology *topology,
			    int type);

countable_probe countable_ask_perf;

/* Whether a probe's errno is about the caller, and so says nothing about the event. */
bool countable_is_denial(int code);
enum countable countable_on(const struct upmu_event *event, const struct upmu_topology *topology,
			    int type, countable_probe *probe);

#endif
