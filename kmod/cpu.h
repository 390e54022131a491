/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU: whether the module holds it, and whose counts its counters keep.
 *
 * Only the CPU itself changes that state, with interrupts off. Other CPUs get it to do so by IPI,
 * with upmu_mutex held and CPU hotplug locked; hotplug callbacks need neither.
 */
#ifndef UPMU_CPU_H
#define UPMU_CPU_H

#include <linux/irq_work.h>
#include <linux/percpu.h>

#include "context.h"
#include "state.h"

struct upmu_cpu {
	struct upmu_counts *counts; /* user access is open while there are any */
	struct upmu_slot *slot; /* on the page of their context */
	const struct upmu_hw_layout *layout; /* theirs, while they are on the counters */
	enum upmu_state state;
	enum upmu_cause cause;
	u32 generation, notified;
	bool asleep;
	bool rebase_due;
	bool described;
	bool wraps_unseen; /* as found when it last got a guard */
	const char *unusable;
	struct perf_event *guard;
	int guard_idx;
	const struct pmu *driver; /* the guard's, which outlives it */
	const struct upmu_hw_config *stray; /* was loaded when the CPU died, and still runs */
	struct irq_work followup;
	struct upmu_counts own;
	struct upmu_hw hw;
};

DECLARE_PER_CPU(struct upmu_cpu, upmu_cpu_states);
/* Those whose change the listener has yet to pass on. It clears their bits. */
extern struct cpumask upmu_cpus_changed;

static inline struct upmu_cpu *upmu_cpu(unsigned int cpu)
{
	return per_cpu_ptr(&upmu_cpu_states, cpu);
}

static inline struct upmu_cpu *upmu_this_cpu(void)
{
	lockdep_assert_irqs_disabled();
	return this_cpu_ptr(&upmu_cpu_states);
}

/* Whether its counts are machine-wide mode's. */
static inline bool upmu_cpu_is_syswide(const struct upmu_cpu *cpuc)
{
	return cpuc->counts == &cpuc->own;
}

/* The one of these layouts that a CPU can use, or NULL. */
static inline const struct upmu_hw_layout *upmu_cpu_layout(unsigned int cpu,
							   const struct list_head *layouts)
{
	const struct upmu_cpu *cpuc = upmu_cpu(cpu);

	return cpuc->unusable ? NULL : upmu_layouts_find(layouts, cpu, cpuc->hw.pmu.type);
}

void upmu_cpus_init(void);
void upmu_cpus_exit(void);
/* Once the online CPUs are described. */
void upmu_cpus_find_driver(void);
/* Why this machine has no usable PMU, or NULL. */
const char *upmu_cpus_unusable(void);
/* Whether the status page has every wrap of a 32-bit counter, on all CPUs of the layout. */
bool upmu_cpus_see_wraps(const struct upmu_hw_layout *layout);
/* UPMU_CHANGED_* for what holding the CPUs has done to them. */
u32 upmu_cpus_changes(void);
/* The work that each change queues. Once a call with NULL returns, nothing more is queued. */
void upmu_cpus_set_listener(struct work_struct *work);
/* Tells the listener of a change. Callable wherever queue_work() is. */
void upmu_cpu_notify(unsigned int cpu);
/* Moves an online CPU to a state; to UPMU_STATE_HELD only with its guard in place. */
void upmu_cpu_set_state(unsigned int cpu, enum upmu_state state, enum upmu_cause cause);
/*
 * Calls a function on an online CPU that has a guard, with interrupts off and the counters reserved
 * and stopped, as it must leave them. Nothing is called if the CPU turns out to have been taken over.
 */
void upmu_cpu_borrow(unsigned int cpu, void (*use)(struct upmu_hw *hw, void *data), void *data);

/* All below run on the CPU, with interrupts off. */

void upmu_cpu_describe(void *unused);
/* From now on the counters keep these counts, or none. */
void upmu_cpu_run(struct upmu_counts *counts);
/* At a context switch that leaves the counts in place. */
void upmu_cpu_switch(void);
/* Folds the counters into the counts and the status page, and notices one that was lowered. */
void upmu_cpu_refresh(void);
/* Looks for a takeover, and re-asserts access. Not between perf's disabling and enabling. */
void upmu_cpu_audit(bool thorough);
/* As above, but only for whether perf still runs the guard; safe anywhere. */
bool upmu_cpu_check_guard(void);
/* Gives up a held CPU, without a fight. Its counts get a new generation. */
void upmu_cpu_mark_dead(enum upmu_cause cause);
void upmu_cpu_set_access(bool open);
/* A counter has been set, for a good reason: earlier counts cannot be compared with later ones. */
void upmu_cpu_rebase(void);
/* The same, as soon as interrupts are on. Safe in an NMI. */
void upmu_cpu_rebase_soon(void);
/* Audits and refreshes as soon as interrupts are on. Safe in an NMI. */
void upmu_cpu_follow_up(void);
/* Bracket a state that may lose the registers. */
void upmu_cpu_sleep(void);
void upmu_cpu_wake(void);

#endif
