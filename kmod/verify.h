/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a layout's counters count. A hypervisor offers more than it may have to give, and one that
 * it does not back stands still, or moves only for the instructions that it emulates. So all are
 * started at once, each on an event that a known loop is sure to cause, whatever it is wanted for.
 */
#ifndef UPMU_VERIFY_H
#define UPMU_VERIFY_H

#include "context.h"
#include "extack.h"

/* Chooses those events, for a layout that is placed. cpu is one of its own. Fails with -ENOMEM. */
int upmu_verify_prepare(struct upmu_hw_layout *layout, unsigned int cpu,
			struct upmu_extack *extack);
/*
 * Runs the loop on a CPU that is held, or has layout->test_guard, and leaves the CPU as it was.
 * Fails with -ENODEV if a counter does not count.
 */
int upmu_verify_counters(const struct upmu_hw_layout *layout, unsigned int cpu,
			 struct upmu_extack *extack);

#endif
