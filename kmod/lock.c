// SPDX-License-Identifier: GPL-2.0
#include "arch.h"
#include "lock.h"
#include "event.h"

/* perf's mark for the owner of an event that the kernel made. */
#define KERNEL_OWNER (-1L)

/* Never called, since a lock does not sample. Its address tells locks from other events. */
static void lock_mark(struct perf_event *lock, struct perf_sample_data *data, struct pt_regs *regs)
{
}

/* The watchdog's is the only pinned sampling event that the kernel itself puts on a CPU. */
static enum upmu_cause who_won(const struct perf_event *lock)
{
	enum upmu_cause cause = UPMU_CAUSE_PERF;
	struct perf_event *event;

	mutex_lock(&lock->ctx->mutex);
	list_for_each_entry(event, &lock->ctx->event_list, event_entry) {
		if (event->pmu == lock->pmu && event->state == PERF_EVENT_STATE_ACTIVE &&
		    (long)event->owner == KERNEL_OWNER && event->attr.pinned &&
		    event->attr.sample_period)
			cause = UPMU_CAUSE_WATCHDOG;
	}
	mutex_unlock(&lock->ctx->mutex);
	return cause;
}

struct perf_event *upmu_lock_create(unsigned int cpu, const struct upmu_counter *place,
				    enum upmu_cause *cause)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE, .pinned = 1, .exclusive = 1 };
	struct perf_event *lock;

	*cause = UPMU_CAUSE_FAILED;
	upmu_arch_lock_attr(&attr, place);
	lock = upmu_perf_create(&attr, cpu, lock_mark);
	if (IS_ERR(lock))
		return lock;
	upmu_arch_place_lock(lock, place);
	/* This cannot fail: an event that finds no room goes to the error state. */
	perf_event_enable(lock);
	if (lock->state != PERF_EVENT_STATE_ACTIVE)
		*cause = who_won(lock);
	else if (upmu_arch_counter_of(lock) == place->nr)
		return lock;
	perf_event_release_kernel(lock);
	return ERR_PTR(-EBUSY);
}

bool upmu_is_lock(const struct perf_event *event)
{
	return event->overflow_handler == lock_mark;
}
