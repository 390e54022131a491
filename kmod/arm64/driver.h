/* SPDX-License-Identifier: GPL-2.0 */
/* Wrappers around three callbacks of perf's Arm PMU drivers, of which each core type has one. */
#ifndef UPMU_ARM64_DRIVER_H
#define UPMU_ARM64_DRIVER_H

/* Undoes every upmu_arch_adopt(). No wrapper is running on return. */
void upmu_arm_drivers_unwrap(void);

#endif
