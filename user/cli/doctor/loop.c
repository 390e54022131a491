// SPDX-License-Identifier: MIT
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

#define TRIES 20

const char *const loop_event_names[LOOP_EVENTS] = { "cycles", "instructions", "branches",
						    "ref-cycles" };

static void spin(uint64_t rounds)
{
#ifdef __x86_64__
	__asm__ __volatile__("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
	__asm__ __volatile__("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#endif
}

static int known_event(const char *name)
{
	for (int event = 0; event < LOOP_EVENTS; event++) {
		if (!strcmp(name, loop_event_names[event]))
			return event;
	}
	return -1;
}

/* On a held core, only what it counts already is to be had. */
static void choose_events(char *list, size_t size, const struct state *state, unsigned int cpu)
{
	const struct upmu_core_info *core = NULL;
	uint32_t chosen = 0;
	int used = 0;

	for (int i = 0; i < state->nr_cores; i++) {
		if (state->core[i].cpu == cpu && state->core[i].state == UPMU_STATE_HELD)
			core = &state->core[i];
	}
	snprintf(list, size, "%s", core ? "" : "cycles,instructions");
	for (int i = 0; core && i < state->nr_layouts; i++) {
		const struct upmu_layout *layout = &state->layout[i];

		for (int n = 0; layout->id == core->layout && n < layout->count; n++) {
			const struct upmu_counter_info *counter = &layout->counter[n];
			int event = known_event(counter->name);

			if (event < 0 || chosen >> event & 1 ||
			    !(counter->filter & UPMU_FILTER_USER))
				continue;
			chosen |= 1U << event;
			used += snprintf(list + used, size - used, "%s%s:%s", used ? "," : "",
					 counter->name, upmu_filter_name(counter->filter));
		}
	}
}

static void count_with(struct upmu *u, struct loop_result *result)
{
	for (int try = 0; try < TRIES; try++) {
		struct upmu_sample sample;

		upmu_start(u, &sample);
		spin(LOOP_ROUNDS);
		upmu_stop(u, &sample);
		for (int i = 0; i < upmu_event_count(u); i++) {
			int event = known_event(upmu_event_name(u, i));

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

static enum loop_outcome count_on_core(struct loop_result *result, const struct state *state)
{
	const struct upmu_options options = { .size = sizeof(options),
					      .flags = UPMU_ALLOW_MISSING };
	struct upmu_cpus only = { 0 };
	char events[128];
	struct upmu *u;

	choose_events(events, sizeof(events), state, result->cpu);
	if (!*events)
		return LOOP_NOTHING_KNOWN;
	upmu_cpus_add(&only, result->cpu);
	if (state_pin(0, &only))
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
	return result->source == UPMU_SOURCE_CLOCK ? LOOP_FAILED : LOOP_COUNTED;
}

static pid_t start_child(struct loop_result *result, const struct state *state)
{
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		result->outcome = count_on_core(result, state);
		_exit(0);
	}
	if (child < 0)
		result->outcome = give_up(result, "no process could be started; check 'ulimit -u'");
	return child;
}

static void finish_child(pid_t child, struct loop_result *result, uint64_t deadline)
{
	cpu_set_t here;
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		if (upmu_monotonic_ns() < deadline) {
			usleep(1000);
			continue;
		}
		kill(child, SIGKILL);
		/* A process has to run in order to die, and its own core will not let it. */
		CPU_ZERO(&here);
		CPU_SET(sched_getcpu(), &here);
		sched_setaffinity(child, sizeof(here), &here);
		waitpid(child, NULL, 0);
		return;
	}
	if (WIFSIGNALED(status)) {
		result->outcome = LOOP_CRASHED;
		snprintf(result->why, sizeof(result->why), "%s", strsignal(WTERMSIG(status)));
	}
}

static void count_everywhere(struct loop_result *shared, pid_t *children,
			     const struct upmu_cpus *cpus, const struct state *state)
{
	uint64_t deadline;
	int count = 0;

	for (unsigned int cpu = 0; cpu < UPMU_MAX_CPUS; cpu++) {
		if (!upmu_cpus_has(cpus, cpu))
			continue;
		shared[count].cpu = cpu;
		for (int event = 0; event < LOOP_EVENTS; event++)
			shared[count].least[event] = UPMU_INVALID;
		children[count] = start_child(&shared[count], state);
		count++;
	}
	deadline = upmu_monotonic_ns() + LOOP_SECONDS * 1000000000ULL;
	for (int i = 0; i < count; i++) {
		if (children[i] > 0)
			finish_child(children[i], &shared[i], deadline);
	}
}

int loop_count(const struct upmu_cpus *cpus, const struct state *state,
	       struct loop_result **results)
{
	int count = upmu_cpus_count(cpus);
	size_t size = count * sizeof(**results);
	struct loop_result *shared;
	pid_t *children;

	*results = NULL;
	shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return 0;
	children = calloc(count, sizeof(*children));
	if (children)
		*results = malloc(size);
	if (*results) {
		count_everywhere(shared, children, cpus, state);
		memcpy(*results, shared, size);
	}
	free(children);
	munmap(shared, size);
	return *results ? count : 0;
}
