// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

#include "arch.h"
#include "event.h"

/* perf's mark for the owner of an event that the kernel made. */
#define KERNEL_OWNER (-1L)

static struct perf_event *event_create_disabled(struct perf_event_attr *attr, unsigned int cpu,
						perf_overflow_handler_t mark)
{
	upmu_assert_cpus_locked();
	attr->size = sizeof(*attr);
	attr->disabled = 1;
	/* Apple's driver refuses any other event. */
	attr->exclude_guest = upmu_pmu_ops->family == UPMU_FAMILY_APPLE;
	return perf_event_create_kernel_counter(attr, cpu, NULL, mark, NULL);
}

struct pmu *upmu_event_driver(unsigned int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE };
	struct perf_event *event = event_create_disabled(&attr, cpu, NULL);
	struct pmu *driver;

	if (IS_ERR(event))
		return ERR_CAST(event);
	driver = event->pmu;
	perf_event_release_kernel(event);
	return driver;
}

struct perf_event *upmu_event_hold_driver(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE };
	struct perf_event *event;

	cpus_read_lock();
	event = event_create_disabled(&attr, raw_smp_processor_id(), NULL);
	cpus_read_unlock();
	return IS_ERR(event) ? NULL : event;
}

int upmu_refuse_no_driver(struct upmu_extack *extack, unsigned int cpu, int err)
{
	if (err == -ENOMEM)
		return upmu_refuse_memory(extack);
	if (err == -EBUSY || err == -EOPNOTSUPP)
		return upmu_refuse(
			extack, EBUSY,
			"another driver or a virtual machine has reserved the PMU of CPU %u; stop that first",
			cpu);
	return upmu_refuse(
		extack, ENODEV,
		"the kernel has no PMU driver for CPU %u (error %d); add the PMU to the device tree or ACPI tables, or have the hypervisor expose it",
		cpu, -err);
}

int upmu_event_resolve(const struct pmu *driver, unsigned int cpu,
		       const struct upmu_event_spec *event, u64 *code, const char **problem)
{
	struct perf_event_attr attr = {
		.type = event->type == PERF_TYPE_RAW ? driver->type : event->type,
		.config = event->config,
	};
	struct perf_event *probe = event_create_disabled(&attr, cpu, NULL);

	*problem = "does not exist";
	if (IS_ERR(probe))
		return PTR_ERR(probe);
	*problem = upmu_arch_event_code(probe, code);
	perf_event_release_kernel(probe);
	return *problem ? -EOPNOTSUPP : 0;
}

/* Never called, since a guard does not sample. Its address tells guards from other events. */
static void event_guard_mark(struct perf_event *guard, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
}

/* The watchdog's is the only pinned sampling event that the kernel itself puts on a CPU. */
static enum upmu_cause event_find_winner(const struct perf_event *guard)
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
	guard = event_create_disabled(&attr, cpu, event_guard_mark);
	if (IS_ERR(guard))
		return NULL;
	upmu_arch_place_guard(guard, place);
	/* This cannot fail: an event that finds no room goes to the error state. */
	perf_event_enable(guard);
	if (guard->state != PERF_EVENT_STATE_ACTIVE) {
		*cause = event_find_winner(guard);
	} else if (upmu_arch_counter_of(guard->hw.idx) == place->nr) {
		*cause = UPMU_CAUSE_NONE;
		return guard;
	}
	perf_event_release_kernel(guard);
	return NULL;
}

bool upmu_is_guard(const struct perf_event *event)
{
	return event->overflow_handler == event_guard_mark;
}
