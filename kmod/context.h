/* SPDX-License-Identifier: GPL-2.0 */
/* What is to be counted, and the counts that come of it. */
#ifndef UPMU_CONTEXT_H
#define UPMU_CONTEXT_H

#include <linux/list.h>

#include "page.h"
#include "pmu.h"
#include "request.h"

/* A list of events, placed on the counters of some CPUs of one type. */
struct upmu_hw_layout {
	struct list_head node;
	u32 id;
	struct upmu_pmu_caps pmu;
	struct upmu_counter guard;
	struct upmu_hw_config config;
	struct cpumask cpus; /* with those never seen online, which may prove to be of this type */
	bool all_cpus; /* were asked for, so a type that was offline is to count these events too */
	struct upmu_event_spec event[UPMU_MAX_EVENTS];
	u64 code[UPMU_MAX_EVENTS];
	u64 allowed[UPMU_MAX_EVENTS];
	/* verify.c's: the same counters with other events, and those that they can be judged by */
	struct upmu_counter test_guard;
	struct upmu_hw_config test;
	u32 tested;
};

/* What machine-wide mode, or one lease, wants counted, and the page on which it is told. */
struct upmu_context {
	struct list_head node;
	struct list_head layouts;
	struct upmu_status_page *page;
};

/* The counts of one CPU in machine-wide mode, or of one thread in a lease. */
struct upmu_counts {
	const struct upmu_context *ctx;
	struct task_struct *task; /* NULL for a CPU's, and once the thread has left */
	u32 generation, switches, crossings;
	u32 core_type; /* where it last ran */
	u64 value[UPMU_MAX_EVENTS];
};

static inline const struct upmu_hw_layout *upmu_layouts_find(const struct list_head *layouts,
							     unsigned int cpu, u32 core_type)
{
	const struct upmu_hw_layout *layout;

	list_for_each_entry(layout, layouts, node) {
		if (layout->pmu.type == core_type && cpumask_test_cpu(cpu, &layout->cpus))
			return layout;
	}
	return NULL;
}

#endif
