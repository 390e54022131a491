/* SPDX-License-Identifier: MIT */
/*
 * The netlink client. Every call opens and closes a socket of its own, and fails with -ENOENT and
 * a sentence when the module is not loaded, and only then: an event that a core lacks is
 * -EOPNOTSUPP. An info argument may be NULL.
 */
#ifndef UPMU_LIB_NETLINK_CONTROL_H
#define UPMU_LIB_NETLINK_CONTROL_H

#include "lib/event.h"

struct upmu_info {
	char version[32];
	char reason[256];
	enum upmu_pmu_family family;
	enum upmu_mode mode;
	uint32_t changes;
	uint32_t lease; /* the caller's, or 0 */
	uint32_t fault_lease, fault_index; /* from an audit; the lease is 0 if none has faulted */
	uint32_t readers, nr_pids, pid[UPMU_MAX_PIDS];
};

struct upmu_core_info {
	uint32_t cpu, generation, core_type, general, fixed, layout;
	enum upmu_state state;
	enum upmu_cause cause;
};

struct upmu_counter_info {
	char name[UPMU_MAX_NAME]; /* with no filter */
	uint32_t type, filter, index, width;
	uint64_t config, code;
};

struct upmu_layout {
	uint32_t id, core_type;
	uint32_t lease, holder, threads, refused; /* all 0 in machine-wide mode */
	struct upmu_cpus cpus;
	int count;
	struct upmu_counter_info counter[UPMU_MAX_EVENTS];
};

struct upmu_request {
	const struct upmu_events *events; /* its hardware events are sent; NULL: the defaults */
	const struct upmu_cpus *cpus; /* NULL: all */
	bool stop_watchdog;
	bool dry_run; /* only ask; a module that is too old for this refuses with -EINVAL */
};

int upmu_control_info(struct upmu_info *info);
/* Each returns the length of an array that the caller frees. */
int upmu_control_cores(struct upmu_core_info **cores);
int upmu_control_layouts(struct upmu_layout **layouts);

/* With fd, an unattached descriptor of UPMU_DEVICE, the mode ends with its last reader; else -1. */
int upmu_control_enable(const struct upmu_request *request, int fd);
int upmu_control_disable(bool force, struct upmu_info *info);
/* fd is an unattached descriptor of UPMU_DEVICE, or -1 for a lease that only its members keep. */
int upmu_control_lease(const struct upmu_request *request, int fd);
int upmu_control_audit(const struct upmu_cpus *cpus, struct upmu_info *info);

#endif
