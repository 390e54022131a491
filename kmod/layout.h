/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a request into layouts: which event goes on which counter of each type of CPU. */
#ifndef UPMU_LAYOUT_H
#define UPMU_LAYOUT_H

#include "context.h"
#include "extack.h"

/*
 * Adds to an empty list, which the caller frees even after a failure. Changes no CPU. Fails with
 * -ENODEV for a CPU with no PMU, -EINVAL for an offline CPU, -EOPNOTSUPP for an event that cannot be
 * counted, -ENOSPC if the events do not fit, -EBUSY if the PMU is another driver's, or -ENOMEM.
 */
int upmu_layouts_build(struct list_head *layouts, const struct upmu_genl_request *request,
		       enum upmu_mode mode, struct upmu_extack *extack);
/*
 * For a CPU that comes online with no layout, from its hotplug callback: if all CPUs were asked
 * for, adds one for its type. Adds none if that type cannot count the same events, or in a lease
 * not at the same indexes.
 */
void upmu_layouts_extend(struct list_head *layouts, unsigned int cpu, enum upmu_mode mode);
void upmu_layouts_free(struct list_head *layouts);
/* Fails with -EBUSY if a CPU would get other events than it has. */
int upmu_layouts_check_merge(const struct list_head *held, const struct list_head *more,
			     struct upmu_extack *extack);
/* Empties more. */
void upmu_layouts_merge(struct list_head *held, struct list_head *more);

#endif
