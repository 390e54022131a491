/* SPDX-License-Identifier: GPL-2.0 */
/* Reserves and releases CPUs as contexts come and go, and as CPUs do. */
#ifndef UPMU_RESERVE_H
#define UPMU_RESERVE_H

#include "cpu.h"
#include "extack.h"

/* open() comes before a mode's first context, close() after its last; hotplug is not locked. */
struct upmu_mode_ops {
	enum upmu_mode mode;
	int (*open)(struct upmu_extack *extack);
	void (*close)(void);
};

int upmu_reserve_init(void);
void upmu_reserve_exit(void);

/* Fails with -ENOMEM. lease is 0 for machine-wide mode. */
int upmu_context_init(struct upmu_context *ctx, u32 lease, struct upmu_extack *extack);
void upmu_context_destroy(struct upmu_context *ctx);

/*
 * Adds a request's layouts to a context and reserves the CPUs that they name: all or nothing. The
 * first context sets the mode, and a machine-wide one opens access on every CPU. Fails as
 * upmu_layouts_build() and upmu_verify_counters() do, with -EBUSY if something else has the counters,
 * -EIO if perf will not give them up, or with the error of a setting that cannot be changed.
 * A dry run stops before it changes anything, and its ctx may be NULL.
 */
int upmu_reserve(struct upmu_context *ctx, const struct upmu_genl_request *request,
		 const struct upmu_mode_ops *ops, struct upmu_extack *extack);
/* Releases the CPUs that no other context wants. Access stays open for grace_ms after that. */
void upmu_release(struct upmu_context *ctx, unsigned int grace_ms);
/* Interrupts those of these CPUs that are held, to read all their registers back. */
void upmu_reserve_audit(const struct cpumask *cpus);

#endif
