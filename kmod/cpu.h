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

#include "page.h"
#include "layout.h"

/* What machine-wide mode, or one lease, wants counted, and where it is told. */
struct upmu_context {
	struct list_head node;
	struct list_head layouts;
	struct upmu_status_page *page;
};

/* The counts of one CPU in machine-wide mode, or of one member of a lease. */
struct upmu_counts {
	const struct upmu_context *ctx;
	struct task_struct *task; /* NULL for a CPU's, and once the member has left */
	u32 generation, switches, crossings;
	u32 core_type; /* where it last ran */
	u64 value[UPMU_MAX_EVENTS];
};

struct upmu_cpu {
	struct upmu_counts *counts; /* user access is open while there is one */
	struct upmu_slot *slot; /* the tally's */
	const struct upmu_hw_layout *layout; /* the tally's, while it is on the counters */
	enum upmu_state state;
	enum upmu_cause cause;
	u32 generation, announced;
	bool asleep;
	bool rebase_due;
	bool described;
	const char *unusable;
	struct perf_event *guard;
	int guard_idx;
	const struct upmu_hw_config *stray; /* was loaded when the CPU died, and still runs */
	struct irq_work followup;
	struct upmu_counts own;
	struct upmu_hw hw;
};

DECLARE_PER_CPU(struct upmu_cpu, upmu_cpu_states);

static inline struct upmu_cpu *upmu_cpu(unsigned int cpu)
{
	return per_cpu_ptr(&upmu_cpu_states, cpu);
}

static inline struct upmu_cpu *upmu_this_cpu(void)
{
	return this_cpu_ptr(&upmu_cpu_states);
}

/* Whether its tally is machine-wide mode's. */
static inline bool upmu_cpu_is_syswide(const struct upmu_cpu *cpuc)
{
	return cpuc->counts == &cpuc->own;
}

void upmu_cpus_init(void);
void upmu_cpus_exit(void);
/* Once the online CPUs are described. */
void upmu_cpus_find_driver(void);
/* Why this machine has no usable PMU, or NULL. */
const char *upmu_cpus_unusable(void);

/* All below run on the CPU, with interrupts off. */

void upmu_cpu_describe(void);
/* Moves to a state; to UPMU_STATE_HELD only with the guard in place. */
void upmu_cpu_set_state(enum upmu_state state, enum upmu_cause cause);
/* From now on the counters keep this tally, or none. */
void upmu_cpu_run(struct upmu_counts *counts);
/* At a context switch that leaves the tally in place. */
void upmu_cpu_switch(void);
/* Folds the counters into the tally and the status page, and notices one that was lowered. */
void upmu_cpu_refresh(void);
/* Looks for a takeover, and re-asserts access. Not between perf's disabling and enabling. */
void upmu_cpu_audit(bool thorough);
/* As above, but only for whether perf still runs the guard; safe anywhere. */
bool upmu_cpu_check_guard(void);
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
