// SPDX-License-Identifier: MIT
#include "flags.h"

static uint32_t compare_counting(const struct upmu_slot_state *start,
				 const struct upmu_slot_state *stop)
{
	if (!stop->layout)
		return UPMU_F_NOT_COUNTING;
	return stop->generation != start->generation ? UPMU_F_REPROGRAMMED : 0;
}

/* stop->flags says that the counters were not read, and matters only if nothing else does. */
uint32_t upmu_flags_lease(const struct upmu_snapshot *start, const struct upmu_snapshot *stop)
{
	uint32_t flags = compare_counting(&start->slot.state, &stop->slot.state);

	if (stop->slot.state.crossings != start->slot.state.crossings)
		flags |= UPMU_F_CORE_TYPE;
	return flags ? flags : stop->flags;
}

uint32_t upmu_flags_machine(const struct upmu_snapshot *start, const struct upmu_snapshot *stop,
			    bool same_type)
{
	uint32_t flags;

	if (stop->cpu != start->cpu) {
		flags = same_type ? UPMU_F_MIGRATED : UPMU_F_MIGRATED | UPMU_F_CORE_TYPE;
		return stop->slot.state.layout ? flags : flags | UPMU_F_NOT_COUNTING;
	}
	flags = compare_counting(&start->slot.state, &stop->slot.state);
	if (stop->slot.state.switches != start->slot.state.switches)
		flags |= UPMU_F_PREEMPTED;
	return flags & ~UPMU_F_PREEMPTED ? flags : flags | stop->flags;
}

uint32_t upmu_flags_perf(const struct upmu_snapshot *start, const struct upmu_snapshot *stop,
			 const struct upmu_cpus *own_type)
{
	bool gap = stop->perf.enabled - stop->perf.running !=
		   start->perf.enabled - start->perf.running;

	if (!gap && !(stop->flags & UPMU_F_MULTIPLEXED))
		return stop->flags;
	if (!own_type)
		return UPMU_F_MULTIPLEXED;
	/* A visit to another type of core and a turn given to another group look the same. */
	return UPMU_F_CORE_TYPE | (upmu_cpus_has(own_type, stop->cpu) ? UPMU_F_MULTIPLEXED : 0);
}
