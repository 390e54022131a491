/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One core: whether the module holds it, and whose counts its counters keep.
 *
 * Only the core itself changes that state, with interrupts off. Other CPUs get it to do so by IPI,
 * with upmu_mutex held and CPU hotplug locked; hotplug callbacks need neither.
 */
#ifndef UPMU_CPU_H
#define UPMU_CPU_H

#include <linux/irq_work.h>
#include <linux/percpu.h>

#include "page.h"
#include "layout.h"

/* What machine-wide mode, or one lease, wants counted, and where it is told. */
struct upmu_claim {
	struct list_head node;
	struct list_head layouts;
	struct upmu_board *board;
};

/* The counts of one core in machine-wide mode, or of one member of a lease. */
struct upmu_tally {
	const struct upmu_claim *claim;
	struct task_struct *task; /* NULL for a core's, and once the member has left */
	u32 generation, switches, crossings;
	u32 core_type; /* where it last ran */
	u64 value[UPMU_MAX_EVENTS];
};

struct upmu_core {
	struct upmu_tally *tally; /* user access is open while there is one */
	struct upmu_slot *slot; /* the tally's */
	const struct upmu_layout *layout; /* the tally's, while it is on the counters */
	enum upmu_state state;
	enum upmu_cause cause;
	u32 generation, announced;
	bool asleep;
	bool rebase_due;
	bool described;
	const char *unusable;
	struct perf_event *lock;
	int lock_idx;
	const struct upmu_program *stray; /* was loaded when the core died, and still runs */
	struct irq_work followup;
	struct upmu_tally own;
	struct upmu_hw hw;
};

DECLARE_PER_CPU(struct upmu_core, upmu_cores);

static inline struct upmu_core *upmu_core(unsigned int cpu)
{
	return per_cpu_ptr(&upmu_cores, cpu);
}

static inline struct upmu_core *upmu_this_core(void)
{
	return this_cpu_ptr(&upmu_cores);
}

/* Whether its tally is machine-wide mode's. */
static inline bool upmu_core_is_public(const struct upmu_core *core)
{
	return core->tally == &core->own;
}

void upmu_cores_init(void);
void upmu_cores_exit(void);
/* Once the online cores are described. */
void upmu_cores_find_driver(void);
/* Why this machine has no usable PMU, or NULL. */
const char *upmu_cores_unusable(void);

/* All below run on the core, with interrupts off. */

void upmu_core_describe(void);
/* Moves to a state; to UPMU_STATE_HELD only with the lock in place. */
void upmu_core_set_state(enum upmu_state state, enum upmu_cause cause);
/* From now on the counters keep this tally, or none. */
void upmu_core_run(struct upmu_tally *tally);
/* At a context switch that leaves the tally in place. */
void upmu_core_switch(void);
/* Folds the counters into the tally and the status page, and notices one that was lowered. */
void upmu_core_refresh(void);
/* Looks for a takeover, and re-asserts access. Not between perf's disabling and enabling. */
void upmu_core_audit(bool thorough);
/* As above, but only for whether perf still runs the lock; safe anywhere. */
bool upmu_core_check_lock(void);
void upmu_core_lose(enum upmu_cause cause);
void upmu_core_set_access(bool open);
/* A counter has been set, for a good reason: earlier counts cannot be compared with later ones. */
void upmu_core_rebase(void);
/* The same, as soon as interrupts are on. Safe in an NMI. */
void upmu_core_rebase_soon(void);
/* Audits and refreshes as soon as interrupts are on. Safe in an NMI. */
void upmu_core_follow_up(void);
/* Bracket a state that may lose the registers. */
void upmu_core_sleep(void);
void upmu_core_wake(void);

#endif
