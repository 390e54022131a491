/* SPDX-License-Identifier: GPL-2.0 */
/* How the module lives beside the architecture's perf driver: arm64.c or x86.c. */
#ifndef UPMU_ARCH_H
#define UPMU_ARCH_H

#include <linux/perf_event.h>

#include "pmu.h"
#include "extack.h"

/* The back end for this CPU; or NULL, with the reason and the cure. */
const struct upmu_pmu_ops *upmu_arch_pmu_ops(const char **reason);
/* The clock of upmu_slot.stamp. */
u64 upmu_arch_ticks(void);

/* Adds what the driver demands of every event. */
void upmu_arch_event_attr(struct perf_event_attr *attr);
/* The raw config that perf made of a disabled event. Returns as upmu_pmu_ops.encode() does. */
const char *upmu_arch_event_code(const struct perf_event *event, u64 *code);

/* Bracket all use of the PMU. Called with upmu_mutex held and CPU hotplug not locked. */
int upmu_arch_open(struct upmu_extack *extack);
void upmu_arch_close(void);
/* Before unloading. */
void upmu_arch_exit(void);
/* UPMU_CHANGED_* for what open() did. */
u32 upmu_arch_changes(void);
/* For each CPU that is online, or comes online, in between. */
int upmu_arch_adopt(unsigned int cpu);

void upmu_arch_guard_attr(struct perf_event_attr *attr, const struct upmu_counter *place);
/* Makes a guard that is not yet enabled go to this counter with this selection. */
void upmu_arch_place_guard(struct perf_event *guard, const struct upmu_counter *place);
unsigned int upmu_arch_counter_of(const struct perf_event *event);
/* Between locking a CPU and taking it. */
void upmu_arch_locked(unsigned int cpu);

/* These run on the CPU, with interrupts off. */

/* The counters that perf's events use, where their registers do not tell. */
u64 upmu_arch_perf_counters(void);
/* Whether the current thread, which should be able to read, has lost that for good. */
bool upmu_arch_access_lost(void);
/* Whether KVM has the access register, and will overwrite it when the thread leaves the CPU. */
bool upmu_arch_guest_loaded(void);

/* Where access belongs to an address space. A change is felt after upmu_arch_apply_access(). */
void upmu_arch_allow(struct mm_struct *mm, bool allow);
void upmu_arch_apply_access(const struct cpumask *cpus);
/* Before each claim: lets everyone read, or sees that allowing an address space would work. */
int upmu_arch_grant(enum upmu_mode mode, struct upmu_extack *extack);

#endif
