/* SPDX-License-Identifier: GPL-2.0 */
/* Leases, from their making to their release. */
#ifndef UPMU_LEASE_H
#define UPMU_LEASE_H

#include "task.h"

struct upmu_lease {
	struct list_head node;
	u32 id;
	struct upmu_task_set tasks;
};

extern struct list_head upmu_leases; /* under upmu_mutex, oldest first */

/*
 * Gives the calling process a lease, which frees itself after its last thread. reader may be NULL.
 * Fails as upmu_reserve() does, with -EBUSY in machine-wide mode or while the caller reads another
 * lease, or with -EMFILE at the limit of leases or threads.
 */
int upmu_lease_create(const struct upmu_genl_request *request, struct upmu_reader *reader,
		      struct upmu_extack *extack);
/* The reader has just been taken off its page. */
void upmu_lease_reader_closed(const struct upmu_reader *reader);
/* Waits until every lease that has ended is released. upmu_mutex must not be held. */
void upmu_leases_settle(void);

#endif
