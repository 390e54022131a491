// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <upmu.h>

#include "known.h"

const char *const known_event_names[KNOWN_EVENTS] = { "cycles", "instructions", "branches",
						      "ref-cycles" };

int known_event_of(const char *name)
{
	for (int event = 0; event < KNOWN_EVENTS; event++) {
		if (!strcmp(name, known_event_names[event]))
			return event;
	}
	return -1;
}

enum known_verdict known_judge(enum known_event event, uint64_t count, uint64_t rounds,
			       bool at_least)
{
	uint64_t exact = event == KNOWN_INSTRUCTIONS ? 2 * rounds : rounds;

	if (count == UPMU_INVALID)
		return KNOWN_FLAGGED;
	if (!count)
		return KNOWN_ZERO;
	/* No core takes more than a few branches a cycle, at any clock ratio. */
	if (event == KNOWN_CYCLES || event == KNOWN_REF_CYCLES)
		return count < rounds / 16 ? KNOWN_WRONG : KNOWN_RIGHT;
	/* Real PMUs add a few for each interrupt. */
	if (count < exact - exact / 100 || (count > exact + exact / 100 && !at_least))
		return KNOWN_WRONG;
	return KNOWN_RIGHT;
}

bool known_layout(unsigned int cpu, struct upmu_layout *layout)
{
	struct upmu_core_info *cores = NULL, core = { 0 };
	struct upmu_layout *layouts = NULL;
	int nr_cores = upmu_control_cores(&cores), nr_layouts = upmu_control_layouts(&layouts);

	for (int i = 0; i < nr_cores; i++) {
		if (cores[i].cpu == cpu)
			core = cores[i];
	}
	layout->count = 0;
	for (int i = 0; i < nr_layouts; i++) {
		if (layouts[i].id == core.layout)
			*layout = layouts[i];
	}
	free(cores);
	free(layouts);
	return core.state == UPMU_STATE_HELD;
}

void known_events_in(const struct upmu_layout *layout, char *list, size_t size)
{
	uint32_t chosen = 0;
	int used = 0;

	*list = 0;
	for (int i = 0; i < layout->count; i++) {
		const struct upmu_counter_info *counter = &layout->counter[i];
		int event = known_event_of(counter->name);

		if (event < 0 || chosen & 1U << event || !(counter->filter & UPMU_FILTER_USER))
			continue;
		chosen |= 1U << event;
		used += snprintf(list + used, size - used, "%s%s:%s", used ? "," : "",
				 counter->name, upmu_filter_name(counter->filter));
	}
}
