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

int upmu_hold_init(void);
void upmu_hold_exit(void);

/*
 * Moves layouts into a claim, which may be new, and takes the cores that they name: all or nothing.
 * The first claim sets the mode. A machine-wide claim opens access on every core.
 */
int upmu_hold_claim(struct upmu_claim *claim, struct list_head *layouts, enum upmu_mode mode,
		    bool stop_watchdog, struct upmu_refusal *why);
/* Releases the cores that no other claim wants. Access stays open for grace_ms after that. */
void upmu_hold_drop(struct upmu_claim *claim, unsigned int grace_ms);
void upmu_hold_audit(const struct cpumask *cpus);
/* UPMU_A_CHANGES. */
u32 upmu_hold_changes(void);

int upmu_claim_init(struct upmu_claim *claim, u32 lease, struct upmu_refusal *why);
void upmu_claim_destroy(struct upmu_claim *claim);

#endif
