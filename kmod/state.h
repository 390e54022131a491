/* SPDX-License-Identifier: GPL-2.0 */
/* What every layer of the module shares. */
#ifndef UPMU_STATE_H
#define UPMU_STATE_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "pmu.h"

/*
 * Serialises every request, and nests outside the CPU hotplug lock. Hotplug callbacks cannot take
 * it, so what they read, such as the mode, is changed with both held.
 */
extern struct mutex upmu_mutex;
extern enum upmu_mode upmu_mode;
/* Unbound, so that the module's work stays off isolated CPUs. */
extern struct workqueue_struct *upmu_workqueue;

/* The ids of leases and layouts are never 0, which stands for none. */
static inline u32 upmu_next_id(u32 *last)
{
	*last = *last % U32_MAX + 1;
	return *last;
}

#endif
