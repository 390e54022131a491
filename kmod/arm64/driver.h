/* SPDX-License-Identifier: GPL-2.0 */
/* Wrappers around three callbacks of perf's Arm PMU drivers, of which each core type has one. */
#ifndef UPMU_ARM64_DRIVER_H
#define UPMU_ARM64_DRIVER_H

#include <linux/perf/arm_pmu.h>

/* Wraps this CPU's driver, unless that is done. CPU hotplug must be locked. */
int upmu_arm_driver_wrap(unsigned int cpu);
/* No wrapper is running on return. */
void upmu_arm_drivers_unwrap(void);
void upmu_arm_drivers_exit(void);
/* This CPU's driver, if it is wrapped. */
struct arm_pmu *upmu_arm_driver(unsigned int cpu);

/* Between the back end's counter numbers and the driver's. */
unsigned int upmu_arm_idx_of(unsigned int counter);
unsigned int upmu_arm_counter_of(unsigned int idx);

#endif
