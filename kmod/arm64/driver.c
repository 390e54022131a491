// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/hardirq.h>
#include <linux/perf/arm_pmu.h>
#include <linux/smp.h>

#include "../arch.h"
#include "../cpu.h"
#include "../event.h"
#include "driver.h"
#include "pmuv3.h"

#define MAX_DRIVERS 8
#define INTERRUPT_TRIES 10

enum driver_interrupt {
	INTERRUPT_UNSEEN,
	INTERRUPT_AWAITED, /* the guard's overflow flag was raised by hand */
	INTERRUPT_SEEN,
};

struct driver_original {
	struct arm_pmu *driver;
	void (*start)(struct arm_pmu *driver);
	irqreturn_t (*handle_irq)(struct arm_pmu *driver);
	int (*get_event_idx)(struct pmu_hw_events *events, struct perf_event *event);
};

/* An entry is complete before its driver can reach a wrapper, and never changes. */
static struct driver_original originals[MAX_DRIVERS];
static DEFINE_PER_CPU(enum driver_interrupt, driver_interrupt);

static struct driver_original *driver_original_of(const struct arm_pmu *driver)
{
	for (struct driver_original *original = originals; original < originals + MAX_DRIVERS;
	     original++) {
		if (original->driver == driver)
			return original;
	}
	return NULL;
}

static struct arm_pmu *driver_of_cpu(unsigned int cpu)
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
static void driver_wrapped_start(struct arm_pmu *driver)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();
	bool loaded = upmu_cpu_check_guard() && cpuc->layout && !cpuc->asleep;

	if (loaded)
		upmu_cpu_refresh();
	upmu_cpu_set_access(false);
	driver_original_of(driver)->start(driver);
	if (loaded && cpuc->layout && upmu_pmuv3_perf_opened_access())
		upmu_pmu_ops->load(&cpuc->hw, &cpuc->layout->config, cpuc->counts->value);
	upmu_cpu_set_access(cpuc->counts);
}

/* perf's handler would clear our overflow flags, and calls its start function directly. */
static irqreturn_t driver_wrapped_handle_irq(struct arm_pmu *driver)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();
	irqreturn_t result;

	if (this_cpu_read(driver_interrupt) == INTERRUPT_AWAITED) {
		upmu_pmuv3_set_overflow(cpuc->hw.guard.nr, false);
		this_cpu_write(driver_interrupt, INTERRUPT_SEEN);
		return IRQ_HANDLED;
	}
	if (cpuc->state == UPMU_STATE_HELD) {
		u64 flags = upmu_pmuv3_overflows();
		u64 ours = flags & upmu_hw_counters(&cpuc->hw);

		/* With pseudo-NMIs this may have interrupted any of the CPU's own code. */
		if (ours && !in_nmi())
			upmu_cpu_refresh();
		ours &= upmu_pmuv3_overflows();
		if (ours) {
			upmu_pmuv3_mask_overflows(ours);
			upmu_cpu_follow_up();
		}
		if (!(flags & upmu_bit(cpuc->hw.guard.nr)))
			return IRQ_RETVAL(flags);
	}
	upmu_cpu_set_access(false);
	result = driver_original_of(driver)->handle_irq(driver);
	upmu_cpu_set_access(cpuc->counts);
	return result;
}

/* The driver would give a guard the lowest free counter, which users expect to be theirs. */
static int driver_wrapped_get_event_idx(struct pmu_hw_events *events, struct perf_event *event)
{
	unsigned int idx = event->attr.config2;

	if (!upmu_is_guard(event))
		return driver_original_of(to_arm_pmu(event->pmu))->get_event_idx(events, event);
	if (upmu_pmu_ops == &upmu_pmuv3)
		idx = (idx + UPMU_PMUV3_IDX_OFFSET) % 32;
	return test_and_set_bit(idx, events->used_mask) ? -EAGAIN : idx;
}

static int driver_remember(unsigned int cpu)
{
	struct driver_original *original = driver_original_of(NULL);
	struct arm_pmu *driver;
	struct pmu *pmu;

	if (!original)
		return -ENOSPC;
	pmu = upmu_event_driver(cpu);
	if (IS_ERR(pmu))
		return PTR_ERR(pmu);
	driver = to_arm_pmu(pmu);
	*original = (struct driver_original){ driver, driver->start, driver->handle_irq,
					      driver->get_event_idx };
	/* Every CPU sees the entry before it can see a wrapper. */
	kick_all_cpus_sync();
	return 0;
}

int upmu_arch_adopt(unsigned int cpu)
{
	int err = driver_of_cpu(cpu) ? 0 : driver_remember(cpu);
	struct arm_pmu *driver = driver_of_cpu(cpu);

	upmu_assert_cpus_locked();
	if (err)
		return err;
	if (!driver)
		return -ENODEV;
	WRITE_ONCE(driver->get_event_idx, driver_wrapped_get_event_idx);
	if (upmu_pmu_ops == &upmu_pmuv3) {
		WRITE_ONCE(driver->start, driver_wrapped_start);
		WRITE_ONCE(driver->handle_irq, driver_wrapped_handle_irq);
	}
	return 0;
}

/* A pseudo-NMI can come at any point of these two, so the state changes atomically. */
static void driver_force_overflow(void *unused)
{
	if (this_cpu_cmpxchg(driver_interrupt, INTERRUPT_UNSEEN, INTERRUPT_AWAITED) !=
	    INTERRUPT_SEEN)
		upmu_pmuv3_set_overflow(upmu_this_cpu()->hw.guard.nr, true);
}

static void driver_end_overflow(void *unused)
{
	upmu_pmuv3_set_overflow(upmu_this_cpu()->hw.guard.nr, false);
	this_cpu_cmpxchg(driver_interrupt, INTERRUPT_AWAITED, INTERRUPT_UNSEEN);
}

static bool driver_saw_interrupt(unsigned int cpu)
{
	return READ_ONCE(per_cpu(driver_interrupt, cpu)) == INTERRUPT_SEEN;
}

/*
 * Each try waits for the CPU to run, so a virtual CPU that is kept waiting loses none; and raises
 * the flag again, which deep idle may have cleared.
 */
bool upmu_arch_wraps_unseen(unsigned int cpu)
{
	upmu_assert_cpus_locked();
	if (upmu_cpu(cpu)->hw.pmu.general_width != 32 || driver_saw_interrupt(cpu))
		return false;
	for (unsigned int i = 0; i < INTERRUPT_TRIES && !driver_saw_interrupt(cpu); i++) {
		smp_call_function_single(cpu, driver_force_overflow, NULL, 1);
		usleep_range(50, 100);
	}
	smp_call_function_single(cpu, driver_end_overflow, NULL, 1);
	return !driver_saw_interrupt(cpu);
}

void upmu_arm_drivers_unwrap(void)
{
	for (unsigned int i = 0; i < MAX_DRIVERS && originals[i].driver; i++) {
		const struct driver_original *original = &originals[i];

		WRITE_ONCE(original->driver->start, original->start);
		WRITE_ONCE(original->driver->handle_irq, original->handle_irq);
		WRITE_ONCE(original->driver->get_event_idx, original->get_event_idx);
	}
	/* start() and handle_irq() run with interrupts off. */
	synchronize_rcu();
}

/* A caller of get_event_idx() that validates a group may have been preempted in the wrapper. */
void upmu_arch_exit(void)
{
	if (originals[0].driver)
		synchronize_rcu_tasks();
}
