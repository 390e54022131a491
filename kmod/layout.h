/* SPDX-License-Identifier: GPL-2.0 */
/* A layout: a list of events, placed on the counters of some CPUs of one type. */
#ifndef UPMU_LAYOUT_H
#define UPMU_LAYOUT_H

#include <linux/list.h>

#include "pmu.h"
#include "extack.h"
#include "request.h"

struct upmu_hw_layout {
	struct list_head node;
	u32 id;
	struct upmu_pmu_caps pmu;
	struct upmu_counter guard;
	struct upmu_hw_config config;
	bool no_interrupt; /* so the wraps of a 32-bit counter can go unseen */
	struct cpumask
		cpus; /* with those never seen online, which may turn out to be of this type */
	struct upmu_event_spec event[UPMU_MAX_EVENTS];
	u64 code[UPMU_MAX_EVENTS];
	u64 allowed[UPMU_MAX_EVENTS];
};

/* Fills an empty list, or leaves it empty and fails. */
int upmu_layouts_build(struct list_head *layouts, const struct upmu_genl_request *request,
		       enum upmu_mode mode, struct upmu_extack *extack);
void upmu_layouts_free(struct list_head *layouts);
/* Refuses if a CPU would get other events than it has. */
int upmu_layouts_check_merge(const struct list_head *held, const struct list_head *more,
			     struct upmu_extack *extack);
/* Empties more. */
void upmu_layouts_merge(struct list_head *held, struct list_head *more);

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
