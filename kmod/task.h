/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that belong to leases, followed through switch, fork, exec and exit. */
#ifndef UPMU_TASK_H
#define UPMU_TASK_H

#include "reserve.h"

/* The threads of one lease. The probes change threads, refused and bound, under task.c's lock. */
struct upmu_task_set {
	struct upmu_context ctx;
	struct work_struct *on_empty; /* queued when a thread's exit or exec leaves none */
	struct pid *holder;
	unsigned int threads, refused;
	bool bound; /* the holder leaves when it closes its last descriptor */
};

/* A member's fatal access to the PMU. The lease is 0 if there has been none. */
struct upmu_fault {
	u32 lease, index;
};

extern const struct upmu_mode_ops upmu_tasks_mode;
extern unsigned int upmu_max_threads;

/* The caller's set, or NULL. */
struct upmu_task_set *upmu_tasks_current(void);
/* The holder's pid or, once that has left, another thread's. */
pid_t upmu_tasks_pid(const struct upmu_task_set *set);
/* Keeps room for the caller's threads from others' forks, until a join or an unreserve; or -EMFILE. */
int upmu_tasks_reserve(struct upmu_extack *extack);
void upmu_tasks_unreserve(void);
/* Puts every thread of the calling process in this set, and in no other. */
void upmu_tasks_join(struct upmu_task_set *set);
void upmu_tasks_evict_holder(struct upmu_task_set *set);
/*
 * Closes access in every address space that has it and no member: that of a thread which was refused,
 * or of the parent whose vfork() child took a lease. Call before the mode can close.
 */
void upmu_tasks_revoke_stale(void);
/* Whether the set has had its last thread. Once true, no CPU refers to it. */
bool upmu_tasks_gone(const struct upmu_task_set *set);
struct upmu_fault upmu_tasks_last_fault(void);

#endif
