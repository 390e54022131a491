// SPDX-License-Identifier: GPL-2.0
#include <linux/device.h>
#include <linux/pm_domain.h>

#include "../cpu.h"
#include "counters.h"
#include "msr.h"
#include "suspend.h"
#include "watch.h"

/* Suspend takes the other CPUs offline. The boot CPU loses its registers, and perf does nothing. */
static u64 guard_count, global_control;

static int suspend_save_boot_cpu(UPMU_SYSCORE_PARAMETER)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();
	const struct upmu_pmu_caps *pmu = &cpuc->hw.pmu;

	/* The counters were taken just as the suspend began. */
	if (upmu_x86_write_probes->attached)
		return -EBUSY;
	upmu_cpu_audit(true);
	upmu_cpu_sleep();
	if (cpuc->state != UPMU_STATE_HELD)
		return 0;
	guard_count = x86_read(x86_count_msr(pmu, cpuc->hw.guard.nr));
	if (pmu->features & X86_GLOBAL_CONTROL)
		global_control = x86_read(x86_global_control_msr());
	return 0;
}

static void suspend_restore_boot_cpu(UPMU_SYSCORE_PARAMETER)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();
	const struct upmu_counter *guard = &cpuc->hw.guard;
	const struct upmu_pmu_caps *pmu = &cpuc->hw.pmu;

	if (cpuc->state == UPMU_STATE_HELD) {
		x86_write(x86_count_msr(pmu, guard->nr),
			  pmu->features & X86_FULL_WRITES ? guard_count : 0);
		x86_write(x86_select_msr(pmu, guard->nr), guard->select | X86_SELECT_ENABLE);
		upmu_x86_silence_guard(&cpuc->hw);
		if (pmu->features & X86_GLOBAL_CONTROL)
			x86_write(x86_global_control_msr(), global_control);
	}
	upmu_cpu_wake();
	if (!(pmu->features & X86_FULL_WRITES) && upmu_cpu_is_syswide(cpuc))
		upmu_cpu_rebase();
}

UPMU_DEFINE_SYSCORE(syscore, suspend_save_boot_cpu, suspend_restore_boot_cpu);

/*
 * A waking CPU writes MSRs before it has its per-CPU area back, which no probe survives. But no
 * member may run without the probe. A device's callbacks, unlike a PM notifier, come only while user
 * space is frozen. They hold the device's lock, and may yet come once it is unregistered.
 */
static struct device *sleeper;

static int suspend_prepare_device(struct device *device)
{
	if (device == sleeper)
		upmu_probes_detach(upmu_x86_write_probes);
	return 0;
}

static void suspend_complete_device(struct device *device)
{
	struct upmu_extack extack;

	if (device == sleeper && !upmu_x86_write_probes->attached &&
	    upmu_probes_attach(upmu_x86_write_probes, &extack))
		pr_err("%s\n", extack.text);
}

static struct dev_pm_domain power_callbacks = {
	.ops = { .prepare = suspend_prepare_device, .complete = suspend_complete_device },
};

int upmu_x86_follow_suspends(struct upmu_extack *extack)
{
	struct device *device = root_device_register("upmu");

	if (IS_ERR(device))
		return upmu_refuse_memory(extack);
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
