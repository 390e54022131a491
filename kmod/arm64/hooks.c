// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu_pm.h>
#include <linux/hardirq.h>
#include <linux/kvm_host.h>
#include <linux/uaccess.h>
#include <trace/events/ipi.h>
#include <trace/events/kvm.h>

#include "../arch.h"
#include "../cpu.h"
#include "../tracepoint.h"
#include "driver.h"

#define INSN_MOVE_SYSREG 0xd5100000 /* MSR, or with INSN_READ, MRS */
#define INSN_READ BIT(21)

bool upmu_arch_decode_fault(const struct pt_regs *regs, u32 *index)
{
	u32 insn, crn, crm, op1, op2;
	bool apple, pmuv3;

	if (copy_from_user_nofault(&insn, (const void __user *)regs->pc, sizeof(insn)) ||
	    (insn & GENMASK(31, 20) & ~INSN_READ) != INSN_MOVE_SYSREG || sys_reg_Op0(insn) != 3)
		return false;
	op1 = sys_reg_Op1(insn);
	op2 = sys_reg_Op2(insn);
	crn = sys_reg_CRn(insn);
	crm = sys_reg_CRm(insn);
	apple = op1 == 2 && crn == 15 && crm <= 10;
	pmuv3 = op1 == 3 && ((crn == 9 && crm >= 12) || (crn == 14 && crm >= 8));
	if (!(insn & INSN_READ))
		*index = UPMU_INDEX_NONE;
	else if (apple)
		*index = UPMU_INDEX_APPLE + (crm < 8 ? crm : crm - 1);
	else if (crn == 9 && crm == 13 && op2 == 0)
		*index = UPMU_INDEX_ARM_CYCLES;
	else if (crn == 14 && crm < 12)
		*index = (crm - 8) * 8 + op2;
	else
		*index = UPMU_INDEX_NONE;
	return apple || pmuv3;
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
	UPMU_OPTIONAL_PROBE(ipi_entry, hooks_before_ipi),
	UPMU_OPTIONAL_PROBE(ipi_exit, hooks_after_ipi),
	UPMU_OPTIONAL_PROBE(kvm_userspace_exit, hooks_kvm_exit_probe),
	{},
};

int upmu_arch_open(struct upmu_extack *extack)
{
	int err = upmu_probes_attach(probes, extack);

	if (!err)
		cpu_pm_register_notifier(&power_notifier);
	return err;
}

void upmu_arch_close(void)
{
	cpu_pm_unregister_notifier(&power_notifier);
	upmu_probes_detach(probes);
	upmu_arm_drivers_unwrap();
	/* Waits for the notifier, which RCU may not see on an idle CPU. */
	kick_all_cpus_sync();
}

u32 upmu_arch_changes(void)
{
	return 0;
}
