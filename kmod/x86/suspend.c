// SPDX-License-Identifier: GPL-2.0
#include <linux/device.h>
#include <linux/pm_domain.h>

#include "../compat.h"
#include "../cpu.h"
#include "counters.h"
#include "msr.h"
#include "suspend.h"
#include "watch.h"

/* Suspend takes the other CPUs offline. The boot CPU loses its registers, and perf does nothing. */
static u64 lock_count, global_control;

static int boot_cpu_sleeps(UPMU_SYSCORE_PARAMETER)
{
	struct upmu_core *core = upmu_this_core();
	const struct upmu_pmu *pmu = &core->hw.pmu;

	/* The counters were taken just as the suspend began. */
	if (upmu_x86_watching_writes())
		return -EBUSY;
	upmu_core_audit(true);
	upmu_core_sleep();
	if (core->state != UPMU_STATE_HELD)
		return 0;
	lock_count = x86_read(x86_count_msr(pmu, core->hw.lock.nr));
	if (pmu->features & X86_GLOBAL_CONTROL)
		global_control = x86_read(x86_global_control_msr());
	return 0;
}

static void boot_cpu_wakes(UPMU_SYSCORE_PARAMETER)
{
	struct upmu_core *core = upmu_this_core();
	const struct upmu_counter *lock = &core->hw.lock;
	const struct upmu_pmu *pmu = &core->hw.pmu;

	if (core->state == UPMU_STATE_HELD) {
		x86_write(x86_count_msr(pmu, lock->nr),
			  pmu->features & X86_FULL_WRITES ? lock_count : 0);
		x86_write(x86_select_msr(pmu, lock->nr), lock->select | X86_SELECT_ENABLE);
		if (pmu->features & X86_GLOBAL_CONTROL)
			x86_write(x86_global_control_msr(), global_control);
	}
	upmu_core_wake();
	if (!(pmu->features & X86_FULL_WRITES) && upmu_core_is_public(core))
		upmu_core_rebase();
}

UPMU_DEFINE_SYSCORE(syscore, boot_cpu_sleeps, boot_cpu_wakes);

/*
 * A waking CPU writes MSRs before it has its per-CPU area back, which no probe survives. But no
 * member may run without the probe. A device's callbacks, unlike a PM notifier, come only while user
 * space is frozen. They hold the device's lock, and may yet come once it is unregistered.
 */
static struct device *sleeper;

static int before_suspend(struct device *device)
{
	if (device == sleeper)
		upmu_x86_unwatch_writes();
	return 0;
}

static void after_suspend(struct device *device)
{
	struct upmu_refusal why;

	if (device == sleeper && !upmu_x86_watching_writes() && upmu_x86_watch_writes(&why))
		pr_err("%s\n", why.text);
}

static struct dev_pm_domain power_callbacks = {
	.ops = { .prepare = before_suspend, .complete = after_suspend },
};

int upmu_x86_follow_suspends(struct upmu_refusal *why)
{
	struct device *device = root_device_register("upmu");

	if (IS_ERR(device))
		return upmu_refuse_memory(why);
	sleeper = device;
	dev_pm_domain_set(device, &power_callbacks);
	upmu_register_syscore(&syscore);
	return 0;
}

void upmu_x86_ignore_suspends(void)
{
	struct device *device = sleeper;

	upmu_unregister_syscore(&syscore);
	device_lock(device);
	sleeper = NULL;
	device_unlock(device);
	root_device_unregister(device);
}
