// SPDX-License-Identifier: GPL-2.0
#include "arch.h"
#include "lock.h"
#include "event.h"

/* perf's mark for the owner of an event that the kernel made. */
#define KERNEL_OWNER (-1L)

/* Never called, since a guard does not sample. Its address tells guards from other events. */
static void lock_mark(struct perf_event *guard, struct perf_sample_data *data, struct pt_regs *regs)
{
}

/* The watchdog's is the only pinned sampling event that the kernel itself puts on a CPU. */
static enum upmu_cause who_won(const struct perf_event *guard)
{
	enum upmu_cause cause = UPMU_CAUSE_PERF;
	struct perf_event *event;

	mutex_lock(&guard->ctx->mutex);
	list_for_each_entry(event, &guard->ctx->event_list, event_entry) {
		if (event->pmu == guard->pmu && event->state == PERF_EVENT_STATE_ACTIVE &&
		    (long)event->owner == KERNEL_OWNER && event->attr.pinned &&
		    event->attr.sample_period)
			cause = UPMU_CAUSE_WATCHDOG;
	}
	mutex_unlock(&guard->ctx->mutex);
	return cause;
}

struct perf_event *upmu_guard_create(unsigned int cpu, const struct upmu_counter *place,
				     enum upmu_cause *cause)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE, .pinned = 1, .exclusive = 1 };
	struct perf_event *guard;

	*cause = UPMU_CAUSE_FAILED;
	upmu_arch_guard_attr(&attr, place);
	guard = upmu_event_create(&attr, cpu, lock_mark);
	if (IS_ERR(guard))
		return guard;
	upmu_arch_place_guard(guard, place);
	/* This cannot fail: an event that finds no room goes to the error state. */
	perf_event_enable(guard);
	if (guard->state != PERF_EVENT_STATE_ACTIVE)
		*cause = who_won(guard);
	else if (upmu_arch_counter_of(guard) == place->nr)
		return guard;
	perf_event_release_kernel(guard);
	return ERR_PTR(-EBUSY);
}

bool upmu_is_guard(const struct perf_event *event)
{
	return event->overflow_handler == lock_mark;
}
