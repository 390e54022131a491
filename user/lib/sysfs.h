/* SPDX-License-Identifier: MIT */
/* One-line files, as sysfs has them. */
#ifndef UPMU_LIB_SYSFS_H
#define UPMU_LIB_SYSFS_H

#include <stdbool.h>
#include <stddef.h>

#define UPMU_SYSFS_PMUS "/sys/bus/event_source/devices"
#define UPMU_SYSFS_CPUS "/sys/devices/system/cpu"

/* The first line, with no newline. False if it cannot be read or does not fit. */
bool upmu_sysfs_line(char *line, size_t size, const char *path_format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
