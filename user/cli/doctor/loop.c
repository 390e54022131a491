// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loop.h"
#include "selftest/child.h"
#include "util/alloc.h"

#define TRIES 20

static void count_with(struct upmu *u, struct loop_result *result)
{
	for (int try = 0; try < TRIES; try++) {
		struct upmu_sample sample;

		upmu_start(u, &sample);
		upmu_known_loop(KNOWN_ROUNDS);
		upmu_stop(u, &sample);
		for (int i = 0; i < upmu_event_count(u); i++) {
			int event = known_event_of(upmu_event_name(u, i));

			if (event < 0 || upmu_event_missing(u, i))
				continue;
			result->asked |= 1U << event;
			if (strchr(upmu_event_filter(u, i), 'k'))
				result->with_kernel |= 1U << event;
			if (!(sample.invalid >> i & 1) && sample.value[i] < result->least[event])
				result->least[event] = sample.value[i];
		}
	}
}

static enum loop_outcome give_up(struct loop_result *result, const char *why)
{
	snprintf(result->why, sizeof(result->why), "%s", why);
	return LOOP_FAILED;
}

static enum loop_outcome count_on_core(struct loop_result *result)
{
	const struct upmu_options options = { .size = sizeof(options),
					      .flags = UPMU_ALLOW_MISSING };
	char events[128] = "cycles,instructions";
	struct upmu_layout layout;
	struct upmu *u;

	/* On a held core, only what it counts already is to be had. */
	if (known_layout(result->cpu, &layout))
		known_events_in(&layout, events, sizeof(events));
	if (!*events)
		return LOOP_NOTHING_KNOWN;
	if (upmu_cpu_pin(0, result->cpu))
		return LOOP_OUT_OF_REACH;
	if (upmu_open(&u, events, &options) < 0)
		return give_up(result, upmu_error());
	result->source = upmu_source(u);
	count_with(u, result);
	for (int i = 0; i < upmu_event_count(u); i++) {
		if (upmu_event_missing(u, i))
			snprintf(result->why, sizeof(result->why), "%s", upmu_event_missing(u, i));
	}
	upmu_close(u);
	/* Nothing is left to count if every event is dead, too. Only the error's code tells. */
	if (result->source == UPMU_SOURCE_CLOCK && upmu_open(&u, events, NULL) != -ENODEV)
		return LOOP_FAILED;
	return LOOP_COUNTED;
}

static pid_t start_child(struct loop_result *result, unsigned int cpu)
{
	pid_t child;

	result->cpu = cpu;
	for (int event = 0; event < KNOWN_EVENTS; event++)
		result->least[event] = UPMU_INVALID;
	child = child_fork();
	if (!child) {
		result->outcome = count_on_core(result);
		_exit(0);
	}
	if (child < 0)
		result->outcome = give_up(result, "no process could be started; check 'ulimit -u'");
	return child;
}

struct loop_result *loop_count(const struct upmu_cpus *cpus)
{
	int count = upmu_cpus_count(cpus), started = 0;
	struct loop_result *results = upmu_xcalloc(count, sizeof(*results));
	struct loop_result *shared = child_shared_memory((count + 1) * sizeof(*results));
	pid_t *children = upmu_xcalloc(count, sizeof(*children));
	uint64_t deadline;

	for (unsigned int cpu = 0; started < count; cpu++) {
		if (upmu_cpus_has(cpus, cpu)) {
			children[started] = start_child(&shared[started], cpu);
			started++;
		}
	}
	deadline = upmu_monotonic_ns() + LOOP_SECONDS * 1000000000ULL;
	for (int i = 0; i < count; i++) {
		int signal = children[i] > 0 ? child_wait(children[i], deadline) : 0;

		results[i] = shared[i];
		if (signal > 0) {
			give_up(&results[i], strsignal(signal));
			results[i].outcome = signal == SIGILL ? LOOP_UNDEFINED : LOOP_CRASHED;
		}
	}
	free(children);
	munmap(shared, (count + 1) * sizeof(*results));
	return results;
}
