// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/mm_types.h>
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <asm/unistd.h>

#include "../event.h"
#include "../state.h"
#include "../sysctl.h"
#include "access.h"

#define RDPMC_NEVER 0
#define RDPMC_ALWAYS 2
#define IA32_FORK 2
#define IA32_CLONE 120

static struct upmu_sysctl sysfs_rdpmc;
static struct pmu *driver;
static struct mm_struct __percpu *stand_in_mm;
static struct perf_event stand_in_event = { .hw.flags = ~0 };

void upmu_arch_allow(struct mm_struct *mm, bool allow)
{
	if (allow)
		atomic_or(LEASE_BIT, &mm->context.perf_rdpmc_allowed);
	else
		atomic_andnot(LEASE_BIT, &mm->context.perf_rdpmc_allowed);
}

bool upmu_arch_is_allowed(const struct mm_struct *mm)
{
	return atomic_read(&mm->context.perf_rdpmc_allowed) & LEASE_BIT;
}

/* Goes by the thread's last entry to the kernel, so it errs only towards true. */
bool upmu_arch_is_forking(struct task_struct *task)
{
	unsigned long nr = READ_ONCE(task_pt_regs(task)->orig_ax) & ~__X32_SYSCALL_BIT;

	if (READ_ONCE(task->thread_info.status) & TS_COMPAT)
		return nr == IA32_FORK || nr == IA32_CLONE || nr == __NR_clone3;
	return nr == __NR_fork || nr == __NR_clone || nr == __NR_clone3;
}

/*
 * The function that recomputes CR4.PCE is not exported. But when an address space unmaps its last
 * perf event, the driver runs it on that address space's CPUs, for whatever each has loaded. It
 * reads only the event's flags and the address space's count and CPUs, so stand-ins will do.
 */
void upmu_arch_apply_access(const struct cpumask *cpus)
{
	struct mm_struct *mm = get_cpu_ptr(stand_in_mm);

	/* A CPU that joins an address space's set after this sees its new count. */
	smp_mb();
	cpumask_copy(mm_cpumask(mm), cpus);
	atomic_set(&mm->context.perf_rdpmc_allowed, 1);
	driver->event_unmapped(&stand_in_event, mm);
	put_cpu_ptr(stand_in_mm);
}

static int access_refuse_never(struct upmu_extack *extack)
{
	return upmu_refuse(
		extack, EACCES,
		"user reads are forbidden, since sysfs rdpmc is 0; write 1 to /sys/bus/event_source/devices/cpu*/rdpmc");
}

static int access_open_to_all(struct upmu_extack *extack)
{
	int err;

	if (sysfs_rdpmc.file && upmu_sysctl_read(&sysfs_rdpmc) == RDPMC_ALWAYS)
		return 0;
	/* An administrator has changed it since, and that is now the value to put back. */
	if (sysfs_rdpmc.file)
		upmu_sysctl_close(&sysfs_rdpmc);
	err = upmu_sysctl_open(&sysfs_rdpmc, "/sys/bus/event_source/devices/cpu/rdpmc");
	if (err == -ENOENT)
		err = upmu_sysctl_open(&sysfs_rdpmc,
				       "/sys/bus/event_source/devices/cpu_core/rdpmc");
	if (!err && sysfs_rdpmc.original == RDPMC_NEVER) {
		upmu_sysctl_close(&sysfs_rdpmc);
		return access_refuse_never(extack);
	}
	if (!err) {
		err = upmu_sysctl_write(&sysfs_rdpmc, RDPMC_ALWAYS);
		if (err || sysfs_rdpmc.original == RDPMC_ALWAYS)
			upmu_sysctl_close(&sysfs_rdpmc);
	}
	if (err)
		return upmu_refuse(
			extack, -err,
			"cannot write /sys/bus/event_source/devices/cpu/rdpmc (error %d); run as root, with /sys mounted read-write",
			-err);
	return 0;
}

/* The sysfs file is for root alone, so this tries whether a grant would work. */
static int access_check_grant(struct upmu_extack *extack)
{
	bool had = upmu_arch_is_allowed(current->mm);
	bool works;

	preempt_disable();
	upmu_arch_allow(current->mm, true);
	upmu_arch_apply_access(cpumask_of(smp_processor_id()));
	works = x86_can_rdpmc();
	upmu_arch_allow(current->mm, had);
	upmu_arch_apply_access(mm_cpumask(current->mm));
	preempt_enable();
	return works ? 0 : access_refuse_never(extack);
}

int upmu_arch_grant(enum upmu_mode mode, struct upmu_extack *extack)
{
	lockdep_assert_held(&upmu_mutex);
	return mode == UPMU_MODE_MACHINE ? access_open_to_all(extack) : access_check_grant(extack);
}

int upmu_x86_access_open(struct upmu_extack *extack)
{
	unsigned int cpu;

	cpus_read_lock();
	cpu = cpumask_first(cpu_online_mask);
	driver = upmu_event_driver(cpu);
	cpus_read_unlock();
	if (IS_ERR(driver))
		return upmu_refuse_no_driver(extack, cpu, PTR_ERR(driver));
	stand_in_mm = __alloc_percpu(sizeof(struct mm_struct) + sizeof(struct cpumask),
				     __alignof__(struct mm_struct));
	return stand_in_mm ? 0 : upmu_refuse_memory(extack);
}

void upmu_x86_access_close(void)
{
	free_percpu(stand_in_mm);
	if (!sysfs_rdpmc.file)
		return;
	/* Any other value is an administrator's later choice. */
	if (upmu_sysctl_read(&sysfs_rdpmc) == RDPMC_ALWAYS &&
	    upmu_sysctl_write(&sysfs_rdpmc, sysfs_rdpmc.original))
		pr_err("cannot restore sysfs rdpmc; write %d to it\n", sysfs_rdpmc.original);
	upmu_sysctl_close(&sysfs_rdpmc);
}

u32 upmu_arch_changes(void)
{
	return sysfs_rdpmc.file ? UPMU_CHANGED_RDPMC : 0;
}
