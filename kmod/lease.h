/* SPDX-License-Identifier: GPL-2.0 */
/* Leases, from their making to their release. Call with upmu_mutex held unless it says not. */
#ifndef UPMU_LEASE_H
#define UPMU_LEASE_H

#include "cpu.h"

struct upmu_lease {
	struct list_head node;
	struct upmu_context ctx;
	u32 id;
	struct pid *holder;
	unsigned int threads, refused;
	bool bound; /* the holder leaves when it closes its last descriptor */
};

extern struct list_head upmu_leases;

/* reader may be NULL. */
int upmu_lease_create(const struct upmu_genl_request *request, struct upmu_reader *reader,
		      struct upmu_extack *extack);
/* The reader has just been taken off its board. */
void upmu_lease_reader_closed(const struct upmu_reader *reader);
/* A lease has lost its last member. Needs no guard, and does not sleep. */
void upmu_leases_reap_soon(void);
/* Waits for what that started. upmu_mutex must not be held. */
void upmu_leases_settle(void);

#endif
