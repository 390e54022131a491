// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu_pm.h>
#include <linux/hardirq.h>
#include <linux/moduleparam.h>
#include <asm/cputype.h>
#include <asm/virt.h>

#include "apple.h"
#include "../arch.h"
#include "driver.h"
#include "../compat.h"
#include "../cpu.h"
#include "pmuv3.h"
#include "pmuv3_regs.h"
#include "../tracepoint.h"

/* perf_event_attr.config1: without this, perf treats even a 64-bit counter as 32 bits wide. */
#define PERF_LONG_EVENT BIT(0)

static bool apple;
module_param(apple, bool, 0444);
MODULE_PARM_DESC(
	apple,
	"Use the counters of Apple's M1 and M2: untested, and readers may be able to reprogram them");

const struct upmu_pmu_ops *upmu_arch_pmu_ops(const char **reason)
{
	u32 midr = read_cpuid_id();

	/* KVM may give its guests a PMUv3 on Apple's cores. */
	if (!upmu_is_apple(midr) || upmu_pmuv3_present())
		return &upmu_pmuv3;
	*reason = upmu_apple_refusal(midr, is_kernel_in_hyp_mode(), apple);
	return *reason ? NULL : &upmu_apple;
}

u64 upmu_arch_ticks(void)
{
	return read_sysreg(cntvct_el0);
}

void upmu_arch_event_attr(struct perf_event_attr *attr)
{
	if (upmu_pmu_ops == &upmu_apple)
		attr->exclude_guest = 1;
}

const char *upmu_arch_event_code(const struct perf_event *event, u64 *code)
{
	bool generic =
		event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
	u64 mask = upmu_pmu_ops == &upmu_apple ? APPLE_SELECT_EVENT : PMUV3_EVENT_MASK;

	*code = generic ? event->hw.config_base & mask : event->attr.config;
	return NULL;
}

void upmu_arch_guard_attr(struct perf_event_attr *attr, const struct upmu_counter *place)
{
	if (place->nr == PMUV3_CYCLES)
		attr->config1 = PERF_LONG_EVENT;
	/* The drivers ignore this field; the wrapper of get_event_idx() reads it. */
	attr->config2 = place->nr;
}

void upmu_arch_place_guard(struct perf_event *guard, const struct upmu_counter *place)
{
	guard->hw.config_base = place->select;
}

unsigned int upmu_arch_counter_of(const struct perf_event *event)
{
	return upmu_arm_counter_of(event->hw.idx);
}

void upmu_arch_locked(unsigned int cpu)
{
}

u64 upmu_arch_perf_counters(void)
{
	const struct arm_pmu *driver = upmu_arm_driver(smp_processor_id());
	u64 counters = 0;

	if (!driver)
		return 0;
	upmu_for_each_counter(idx, (u32)this_cpu_ptr(driver->hw_events)->used_mask[0])
		counters |= upmu_bit(upmu_arm_counter_of(idx));
	return counters;
}

bool upmu_arch_access_lost(void)
{
	return false;
}

/* Only KVM uses preempt notifiers, from vcpu_load() to vcpu_put(). */
bool upmu_arch_guest_loaded(void)
{
	return upmu_has_preempt_notifiers(current);
}

/* Access is a register of the CPU's, which upmu_cpu_run() sets at each switch. */
void upmu_arch_allow(struct mm_struct *mm, bool allow)
{
}

void upmu_arch_apply_access(const struct cpumask *cpus)
{
}

int upmu_arch_grant(enum upmu_mode mode, struct upmu_extack *extack)
{
	return 0;
}

static int hooks_cpu_pm_notify(struct notifier_block *block, unsigned long action, void *unused)
{
	if (action == CPU_PM_ENTER)
		upmu_cpu_sleep();
	else if (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED)
		upmu_cpu_wake();
	return NOTIFY_OK;
}

/* After perf's notifier, which stops the PMU on the way down and resets it on the way up. */
static struct notifier_block power_notifier = { .notifier_call = hooks_cpu_pm_notify,
						.priority = -1 };

/*
 * An IPI is how the sysctl perf_user_access closes access, and how other modules reach a CPU.
 * Looking now costs no extra interrupt, and comes before the interrupted reader's next read.
 */
static void hooks_after_ipi(void *data, const char *reason)
{
	if (in_nmi())
		return;
	upmu_cpu_audit(false);
	upmu_cpu_refresh();
}

/* So that a count that the IPI lowers shows, however little. */
static void hooks_before_ipi(void *data, const char *reason)
{
	if (!in_nmi())
		upmu_cpu_refresh();
}

/* Some kernels close access when a virtual CPU's thread returns to user space. */
static void hooks_kvm_exit_probe(void *data, u32 reason, int error)
{
	unsigned long flags;

	local_irq_save(flags);
	upmu_cpu_audit(false);
	local_irq_restore(flags);
}

static struct upmu_probe probes[] = {
	{ "ipi_entry", hooks_before_ipi, .optional = true },
	{ "ipi_exit", hooks_after_ipi, .optional = true },
	{ "kvm_userspace_exit", hooks_kvm_exit_probe, .optional = true },
	{},
};

int upmu_arch_open(struct upmu_extack *extack)
{
	int err = upmu_probes_attach(probes, extack);

	if (!err)
		cpu_pm_register_notifier(&power_notifier);
	return err;
}

int upmu_arch_adopt(unsigned int cpu)
{
	return upmu_arm_driver_wrap(cpu);
}

void upmu_arch_close(void)
{
	cpu_pm_unregister_notifier(&power_notifier);
	upmu_probes_detach(probes);
	upmu_arm_drivers_unwrap();
	/* Waits for the notifier, which RCU may not see on an idle CPU. */
	kick_all_cpus_sync();
}

void upmu_arch_exit(void)
{
	upmu_arm_drivers_exit();
}

u32 upmu_arch_changes(void)
{
	return 0;
}
