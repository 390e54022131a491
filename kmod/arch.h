/* SPDX-License-Identifier: GPL-2.0 */
/* How the module lives beside the architecture's perf driver: x86/ or arm64/. */
#ifndef UPMU_ARCH_H
#define UPMU_ARCH_H

#include <linux/perf_event.h>

#include "compat.h"
#include "extack.h"
#include "pmu.h"

/* The lower half, in pmu.c, which cpu.c and event.c are built on and which never calls them. */

/* The back end for this CPU; or NULL, with the reason and the cure. */
const struct upmu_pmu_ops *upmu_arch_pmu_ops(const char **reason);
/* The clock of upmu_slot.stamp. */
u64 upmu_arch_ticks(void);
/* The raw config that perf made of a disabled event. Returns as upmu_pmu_ops.encode() does. */
const char *upmu_arch_event_code(const struct perf_event *event, u64 *code);
/* Before a guard is created and before it is enabled: send it to this counter and selection. */
void upmu_arch_guard_attr(struct perf_event_attr *attr, const struct upmu_counter *place);
void upmu_arch_place_guard(struct perf_event *guard, const struct upmu_counter *place);
/* The back end's number for the driver's hw.idx. */
unsigned int upmu_arch_counter_of(unsigned int idx);
/* The counters that perf's events use on this CPU, where their registers do not tell. */
u64 upmu_arch_perf_counters(const struct pmu *driver);
/* Whether the current thread, which should be able to read, has lost that for good. */
bool upmu_arch_access_lost(bool syswide);

/*
 * Whether KVM has the access register, and will overwrite it when the thread leaves the CPU. Only
 * KVM uses preempt notifiers, from vcpu_load() to vcpu_put().
 */
static inline bool upmu_arch_guest_loaded(void)
{
	return IS_ENABLED(CONFIG_ARM64) && upmu_has_preempt_notifiers(current);
}

/* The upper half, which hooks into the kernel and calls cpu.c. */

/* Bracket all use of the PMU. Called with upmu_mutex held and CPU hotplug not locked. */
int upmu_arch_open(struct upmu_extack *extack);
void upmu_arch_close(void);
/* For each CPU that is online, or comes online, in between. Fails as upmu_event_driver() does. */
int upmu_arch_adopt(unsigned int cpu);
/* Whether the user's next instruction is for the PMU; its index or UPMU_INDEX_NONE. Atomic. */
bool upmu_arch_decode_fault(const struct pt_regs *regs, u32 *index);
/*
 * Whether the CPU has counters of 32 bits and no interrupt for their wraps, whatever the firmware
 * lists. It has a guard and is not yet held. May sleep.
 */
#ifdef CONFIG_ARM64
bool upmu_arch_wraps_unseen(unsigned int cpu);
#else
static inline bool upmu_arch_wraps_unseen(unsigned int cpu)
{
	return false;
}
#endif
/* Before unloading. */
void upmu_arch_exit(void);
/* Before each reservation: lets everyone read, or sees that allowing an address space would work. */
int upmu_arch_grant(enum upmu_mode mode, struct upmu_extack *extack);
/* UPMU_CHANGED_* for what that did. */
u32 upmu_arch_changes(void);
/* Where access belongs to an address space. A change is felt after upmu_arch_apply_access(). */
void upmu_arch_allow(struct mm_struct *mm, bool allow);
void upmu_arch_apply_access(const struct cpumask *cpus);
#ifdef CONFIG_X86_64
bool upmu_arch_is_allowed(const struct mm_struct *mm);
/* Whether a thread may be copying its address space, and so its access. It must have one. */
bool upmu_arch_is_forking(struct task_struct *task);
#else
#define upmu_arch_is_allowed(mm) false
#define upmu_arch_is_forking(task) false
#endif

#endif
