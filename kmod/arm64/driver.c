// SPDX-License-Identifier: GPL-2.0
#include <linux/hardirq.h>
#include <linux/smp.h>

#include "driver.h"
#include "../compat.h"
#include "../cpu.h"
#include "../lock.h"
#include "../event.h"
#include "pmuv3.h"

#define MAX_DRIVERS 8

struct original {
	struct arm_pmu *driver;
	void (*start)(struct arm_pmu *driver);
	irqreturn_t (*handle_irq)(struct arm_pmu *driver);
	int (*get_event_idx)(struct pmu_hw_events *events, struct perf_event *event);
};

/* An entry is complete before its driver can reach a wrapper, and never changes. */
static struct original originals[MAX_DRIVERS];

static bool is_pmuv3(void)
{
	return upmu_backend == &upmu_pmuv3;
}

unsigned int upmu_arm_idx_of(unsigned int counter)
{
	return is_pmuv3() ? (counter + UPMU_PMUV3_IDX_OFFSET) % 32 : counter;
}

unsigned int upmu_arm_counter_of(unsigned int idx)
{
	return is_pmuv3() ? (idx - UPMU_PMUV3_IDX_OFFSET) % 32 : idx;
}

static struct original *original_of(const struct arm_pmu *driver)
{
	for (struct original *original = originals; original < originals + MAX_DRIVERS;
	     original++) {
		if (original->driver == driver)
			return original;
	}
	return NULL;
}

struct arm_pmu *upmu_arm_driver(unsigned int cpu)
{
	for (unsigned int i = 0; i < MAX_DRIVERS && originals[i].driver; i++) {
		if (cpumask_test_cpu(cpu, &originals[i].driver->supported_cpus))
			return originals[i].driver;
	}
	return NULL;
}

/*
 * perf runs this whenever it has rescheduled its events. It closes user access; or, for a task
 * that reads perf's counters itself, opens it and zeroes every counter that perf does not use.
 */
static void wrapped_start(struct arm_pmu *driver)
{
	struct upmu_core *core = upmu_this_core();
	bool loaded = upmu_core_check_lock() && core->layout && !core->asleep;

	if (loaded)
		upmu_core_refresh();
	upmu_core_set_access(false);
	original_of(driver)->start(driver);
	if (loaded && core->layout && upmu_pmuv3_perf_opened_access())
		upmu_backend->load(&core->hw, &core->layout->program, core->tally->value);
	upmu_core_set_access(core->tally);
}

/* perf's handler would clear our overflow flags, and calls its start function directly. */
static irqreturn_t wrapped_handle_irq(struct arm_pmu *driver)
{
	struct upmu_core *core = upmu_this_core();
	irqreturn_t result;

	if (core->state == UPMU_STATE_HELD) {
		u64 flags = upmu_pmuv3_overflows();
		u64 ours = flags & upmu_hw_counters(&core->hw);

		/* With pseudo-NMIs this may have interrupted any of the core's own code. */
		if (ours && !in_nmi())
			upmu_core_refresh();
		ours &= upmu_pmuv3_overflows();
		if (ours) {
			upmu_pmuv3_mask_overflows(ours);
			upmu_core_follow_up();
		}
		if (!(flags & upmu_bit(core->hw.lock.nr)))
			return IRQ_RETVAL(flags);
	}
	upmu_core_set_access(false);
	result = original_of(driver)->handle_irq(driver);
	upmu_core_set_access(core->tally);
	return result;
}

/* The driver would give a lock the lowest free counter, which users expect to be theirs. */
static int wrapped_get_event_idx(struct pmu_hw_events *events, struct perf_event *event)
{
	unsigned int idx;

	if (!upmu_is_lock(event))
		return original_of(to_arm_pmu(event->pmu))->get_event_idx(events, event);
	idx = upmu_arm_idx_of(event->attr.config2);
	return test_and_set_bit(idx, events->used_mask) ? -EAGAIN : idx;
}

static int remember_driver(unsigned int cpu)
{
	struct original *original = original_of(NULL);
	struct arm_pmu *driver;
	struct pmu *pmu;

	if (!original)
		return -ENOSPC;
	pmu = upmu_perf_driver(cpu);
	if (IS_ERR(pmu))
		return PTR_ERR(pmu);
	driver = to_arm_pmu(pmu);
	*original = (struct original){ driver, driver->start, driver->handle_irq,
				       driver->get_event_idx };
	/* Every CPU sees the entry before it can see a wrapper. */
	kick_all_cpus_sync();
	return 0;
}

int upmu_arm_driver_wrap(unsigned int cpu)
{
	int err = upmu_arm_driver(cpu) ? 0 : remember_driver(cpu);
	struct arm_pmu *driver = upmu_arm_driver(cpu);

	if (!driver)
		return err ?: -ENODEV;
	WRITE_ONCE(driver->get_event_idx, wrapped_get_event_idx);
	if (is_pmuv3()) {
		WRITE_ONCE(driver->start, wrapped_start);
		WRITE_ONCE(driver->handle_irq, wrapped_handle_irq);
	}
	return 0;
}

void upmu_arm_drivers_unwrap(void)
{
	for (unsigned int i = 0; i < MAX_DRIVERS && originals[i].driver; i++) {
		const struct original *original = &originals[i];

		WRITE_ONCE(original->driver->start, original->start);
		WRITE_ONCE(original->driver->handle_irq, original->handle_irq);
		WRITE_ONCE(original->driver->get_event_idx, original->get_event_idx);
	}
	/* start() and handle_irq() run with interrupts off. */
	synchronize_rcu();
}

/* A caller of get_event_idx() that validates a group may have been preempted in the wrapper. */
void upmu_arm_drivers_exit(void)
{
	if (originals[0].driver)
		synchronize_rcu_tasks();
}
