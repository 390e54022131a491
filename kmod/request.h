/* SPDX-License-Identifier: GPL-2.0 */
/* What ENABLE or LEASE asks for, once it is known to be well formed. */
#ifndef UPMU_REQUEST_H
#define UPMU_REQUEST_H

#include <linux/cpumask.h>

#include "extack.h"
#include "uapi/upmu_uapi.h"

struct upmu_event_spec {
	char name[UPMU_MAX_NAME];
	u32 type, filter;
	u64 config;
};

struct upmu_request_group {
	struct cpumask cpus; /* unless all_cpus */
	bool all_cpus;
	unsigned int count; /* 0 for the default events */
	struct upmu_event_spec event[UPMU_MAX_EVENTS];
};

struct upmu_genl_request {
	bool stop_watchdog, dry_run;
	unsigned int count; /* at least 1 */
	struct upmu_request_group group[];
};

struct nlattr;
struct nlmsghdr;

/* The first group has the default events on all CPUs. NULL without memory; free with kvfree(). */
struct upmu_genl_request *upmu_request_default(unsigned int groups);
/*
 * From a message that has passed the policy; free with kvfree(). Or an ERR_PTR(): -EINVAL if it is
 * malformed, -E2BIG for too many groups, -ENOSPC for too many events, or -ENOMEM.
 */
struct upmu_genl_request *upmu_request_parse(const struct nlmsghdr *message,
					     struct upmu_extack *extack);
/* Fails with -EINVAL if a CPU is not present. */
int upmu_request_cpus(const struct nlattr *attr, struct cpumask *cpus, struct upmu_extack *extack);

#endif
