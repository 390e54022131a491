// SPDX-License-Identifier: MIT
/* The events that perf names alike on every CPU, and the ticks. */
#include <string.h>

#include <linux/perf_event.h>

#include "lib/macros.h"
#include "names.h"

#define HARDWARE(id) UPMU_EVENT_HARDWARE, PERF_COUNT_HW_##id, "HW_" #id
#define SOFTWARE(id) UPMU_EVENT_SOFTWARE, PERF_COUNT_SW_##id, "SW_" #id
#define SW_CGROUP_SWITCHES 11 /* newer than the oldest headers */

static const struct generic {
	const char *name;
	enum upmu_event_kind kind;
	uint64_t config;
	const char *constant; /* less PERF_COUNT_ */
	const char *aliases;
	const char *description;
} generics[] = {
	{ "cycles", HARDWARE(CPU_CYCLES), "cpu-cycles",
	  "Core cycles, at the core's own frequency" },
	{ "instructions", HARDWARE(INSTRUCTIONS), "", "Instructions retired" },
	{ "cache-references", HARDWARE(CACHE_REFERENCES), "",
	  "Cache accesses; the level depends on the CPU" },
	{ "cache-misses", HARDWARE(CACHE_MISSES), "", "Misses among cache-references" },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions", "Branches retired" },
	{ "branch-misses", HARDWARE(BRANCH_MISSES), "", "Mispredicted branches" },
	{ "bus-cycles", HARDWARE(BUS_CYCLES), "", "Cycles of the bus clock" },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "idle-cycles-frontend frontend-stalls", "Cycles in which the front end issued nothing" },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "idle-cycles-backend backend-stalls", "Cycles in which the back end accepted nothing" },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES), "reference-cycles",
	  "Cycles at a fixed rate, while the core is not halted" },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK), "", "Nanoseconds on the kernel's CPU clock" },
	{ "task-clock", SOFTWARE(TASK_CLOCK), "", "Nanoseconds that the thread ran" },
	{ "page-faults", SOFTWARE(PAGE_FAULTS), "faults", "Page faults, minor and major" },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN), "", "Page faults that needed no I/O" },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ), "", "Page faults that waited for I/O" },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES), "cs",
	  "Times that the thread left its CPU" },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS), "migrations", "Moves to another CPU" },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS), "",
	  "Unaligned accesses that the kernel fixed up" },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS), "",
	  "Instructions that the kernel emulated" },
	{ "cgroup-switches", UPMU_EVENT_SOFTWARE, SW_CGROUP_SWITCHES, "SW_CGROUP_SWITCHES", "",
	  "Switches to a task of another cgroup" },
	{ "ticks", UPMU_EVENT_TICKS, 0, NULL, "",
	  "TSC or CNTVCT_EL0: a fixed rate, not core cycles" },
};

static bool is_called(const struct generic *generic, const char *name)
{
	const char *rest = upmu_name_after_any(name, generic->aliases);

	if (upmu_name_equal(name, generic->name) || (rest && !*rest))
		return true;
	return generic->constant &&
	       (upmu_name_equal(upmu_name_without(name, "PERF_COUNT_"), generic->constant) ||
		upmu_name_equal(name, generic->constant + strlen("HW_")));
}

int upmu_generic_find(const struct upmu_topology *topology, const char *name,
		      struct upmu_event *event)
{
	for (const struct generic *it = generics; it < generics + ARRAY_SIZE(generics); it++) {
		if (!is_called(it, name))
			continue;
		event->kind = it->kind;
		upmu_event_set_all(event, topology,
				   it->kind == UPMU_EVENT_HARDWARE ? PERF_TYPE_HARDWARE :
								     PERF_TYPE_SOFTWARE,
				   it->config);
		return upmu_event_set_name(event, "%s", it->name);
	}
	return 0;
}

void upmu_generic_each(upmu_name_visitor *visit, void *context)
{
	static const char *const groups[] = {
		[UPMU_EVENT_HARDWARE] = "hardware",
		[UPMU_EVENT_SOFTWARE] = "software",
		[UPMU_EVENT_TICKS] = "clock",
	};

	for (const struct generic *it = generics; it < generics + ARRAY_SIZE(generics); it++)
		visit(&(struct upmu_name){ it->name, groups[it->kind], it->description,
					   it->aliases },
		      context);
}
