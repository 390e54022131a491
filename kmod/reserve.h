/* SPDX-License-Identifier: GPL-2.0 */
/* Takes and releases cores as claims come and go, and as CPUs do. */
#ifndef UPMU_RESERVE_H
#define UPMU_RESERVE_H

#include <linux/mutex.h>

#include "cpu.h"
#include "mode.h"

/*
 * Serialises every request. It nests outside the CPU hotplug lock; what hotplug callbacks read is
 * changed with both held.
 */
extern struct mutex upmu_mutex;

int upmu_reserve_init(void);
void upmu_reserve_exit(void);

/*
 * Moves layouts into a claim, which may be new, and takes the CPUs that they name: all or nothing.
 * The first claim sets the mode. A machine-wide claim opens access on every CPU.
 */
int upmu_reserve(struct upmu_context *ctx, struct list_head *layouts, enum upmu_mode mode,
		 bool stop_watchdog, struct upmu_extack *extack);
/* Releases the CPUs that no other claim wants. Access stays open for grace_ms after that. */
void upmu_release(struct upmu_context *ctx, unsigned int grace_ms);
void upmu_reserve_audit(const struct cpumask *cpus);
/* UPMU_A_CHANGES. */
u32 upmu_reserve_changes(void);

int upmu_context_init(struct upmu_context *ctx, u32 lease, struct upmu_extack *extack);
void upmu_context_destroy(struct upmu_context *ctx);

#endif
