/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that belong to leases, followed through switch, fork, exec and exit. */
#ifndef UPMU_TASK_H
#define UPMU_TASK_H

#include "lease.h"

extern unsigned int upmu_max_threads;

/* All of these need upmu_mutex. */

int upmu_tasks_open(struct upmu_extack *extack);
void upmu_tasks_close(void);
/* The caller's lease, or NULL. */
struct upmu_lease *upmu_member_lease(void);
/* The holder's pid or, once that has left, another member's. */
pid_t upmu_tasks_pid(const struct upmu_lease *lease);
/* Keeps room for the caller's threads from other leases' forks, until a join or an unreserve. */
bool upmu_tasks_reserve(void);
void upmu_tasks_unreserve(void);
/* Makes every thread of the calling process a member of this lease, and of no other. */
void upmu_tasks_join(struct upmu_lease *lease);
/* Takes a process's threads out of this lease. */
void upmu_tasks_evict(struct upmu_lease *lease, struct pid *process);
/* Whether the lease has had its last member. Once true, no CPU refers to it. */
bool upmu_tasks_gone(const struct upmu_lease *lease);

#endif
