// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counters.h"
#include "util/format.h"

#define TRIES 20
#define LIST_SIZE (UPMU_MAX_EVENTS * sizeof("instructions,"))

/* First what the fixed counters count, and then an event that fits any general one. */
static const char *list_events(char list[LIST_SIZE], int count, const struct upmu_core_type *type,
			       enum upmu_pmu_family family)
{
	int used = 0;

	for (int i = 0; i < count; i++) {
		enum known_event event = KNOWN_INSTRUCTIONS;

		if (i == 0 || (i > 1 && !strncmp(type->name, "apple", 5)))
			event = KNOWN_CYCLES;
		else if (i == 2 && family == UPMU_FAMILY_INTEL)
			event = KNOWN_REF_CYCLES;
		used += snprintf(list + used, LIST_SIZE - used, "%s%s", i ? "," : "",
				 known_event_names[event]);
	}
	return list;
}

/* Adds the counter to the trial's detail if its count is not right. */
static void judge_counter(struct trial *trial, const char *counter, enum known_event event,
			  uint64_t count, bool at_least)
{
	enum known_verdict verdict = known_judge(event, count, KNOWN_ROUNDS, at_least);
	size_t used = strlen(trial->detail);

	if (verdict == KNOWN_RIGHT)
		return;
	snprintf(trial->detail + used, sizeof(trial->detail) - used, "%s%s (%s) %s",
		 used ? ", " : "", counter, known_event_names[event],
		 verdict == KNOWN_FLAGGED ? "is always flagged" :
					    upmu_word("reads %" PRIu64, count).text);
}

static void conclude(struct trial *trial, int counters)
{
	size_t used = strlen(trial->detail);

	trial->outcome = TRIAL_WRONG;
	if (used)
		snprintf(trial->detail + used, sizeof(trial->detail) - used,
			 " over %d instructions", 2 * KNOWN_ROUNDS);
	else if (counters)
		trial_end(trial, TRIAL_RIGHT, "%d counters", counters);
	else
		trial_end(trial, TRIAL_SKIPPED,
			  "the module is in use, for events of unknown count");
}

/* Other threads and interrupts only ever add, so the least of several tries is kept. */
static void read_bare(const struct upmu_layout *layout, uint64_t *least)
{
	uint64_t before[UPMU_MAX_EVENTS];

	for (int i = 0; i < layout->count; i++)
		before[i] = upmu_raw(layout->counter[i].index);
	upmu_known_loop(KNOWN_ROUNDS);
	for (int i = 0; i < layout->count; i++) {
		const struct upmu_counter_info *counter = &layout->counter[i];
		uint64_t count = (upmu_raw(counter->index) - before[i]) &
				 UINT64_MAX >> (64 - counter->width);

		if (count < least[i])
			least[i] = count;
	}
}

static int count_counters(unsigned int cpu)
{
	struct upmu_core_info *cores = NULL;
	int nr_cores = upmu_control_cores(&cores), counters = 1;

	for (int i = 0; i < nr_cores; i++) {
		if (cores[i].cpu == cpu && cores[i].general)
			counters = (int)(cores[i].general + cores[i].fixed);
	}
	free(cores);
	return counters < UPMU_MAX_EVENTS ? counters : UPMU_MAX_EVENTS;
}

static void check_module_counters(struct trial *trial)
{
	int count = count_counters(trial->cpu), checked = 0;
	uint64_t least[UPMU_MAX_EVENTS];
	struct upmu_info info = { 0 };
	struct upmu_layout layout;
	char list[LIST_SIZE];

	upmu_control_info(&info);
	/* Another type of core may have fewer. */
	trial->other_cpu = trial->cpu;
	/* A fixed counter may have no known event. */
	while (!trial_take_counters(trial, list_events(list, count, trial->type, info.family),
				    &layout)) {
		if (trial->error != -ENOSPC || !--count)
			return;
	}
	memset(least, 0xff, sizeof(least));
	for (int try = 0; try < TRIES; try++)
		read_bare(&layout, least);
	*trial->detail = 0;
	for (int i = 0; i < layout.count; i++) {
		const struct upmu_counter_info *counter = &layout.counter[i];
		int event = known_event_of(counter->name);

		if (event < 0 || !(counter->filter & UPMU_FILTER_USER))
			continue;
		judge_counter(trial, upmu_format_register(info.family, counter->index).text, event,
			      least[i], counter->filter & UPMU_FILTER_KERNEL);
		checked++;
	}
	conclude(trial, checked);
}

/* Opens as many events as fit. perf chooses the registers, so a counter is known by its place. */
static bool open_full_group(struct trial *trial, struct upmu **u)
{
	char list[LIST_SIZE], why[sizeof(trial->detail)];
	int count = 0;

	while (count < UPMU_MAX_EVENTS &&
	       trial_open(trial, list_events(list, count + 1, trial->type, UPMU_FAMILY_NONE), u)) {
		upmu_close(*u);
		count++;
	}
	if (count && (count == UPMU_MAX_EVENTS || trial->error == -ENOSPC))
		return trial_open(trial, list_events(list, count, trial->type, UPMU_FAMILY_NONE),
				  u);
	if (trial->outcome == TRIAL_WRONG) {
		memcpy(why, trial->detail, sizeof(why));
		trial_end(trial, TRIAL_WRONG, "counter %d of the group: %s", count + 1, why);
	}
	return false;
}

static void check_perf_counters(struct trial *trial)
{
	struct upmu_sample sample;
	struct upmu *u;

	if (!open_full_group(trial, &u))
		return;
	for (int try = 0; try < TRIES; try++) {
		upmu_start(u, &sample);
		upmu_known_loop(KNOWN_ROUNDS);
		if (!upmu_stop(u, &sample))
			break;
	}
	*trial->detail = 0;
	for (int i = 0; i < upmu_event_count(u); i++)
		judge_counter(trial, upmu_word("counter %d of the group", i + 1).text,
			      known_event_of(upmu_event_name(u, i)), sample.value[i], false);
	conclude(trial, upmu_event_count(u));
}

void check_counters(struct trial *trial)
{
	if (trial_uses_module(trial))
		check_module_counters(trial);
	else
		check_perf_counters(trial);
}
