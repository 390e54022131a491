/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One-digit kernel settings in sysfs or procfs. The kernel's handlers for them lock CPU hotplug, so
 * callers must not have. Errors are the file system's.
 */
#ifndef UPMU_SYSCTL_H
#define UPMU_SYSCTL_H

#include <linux/fs.h>

#include "extack.h"

/*
 * The file is opened with the requester's mounts and credentials, and kept open, so that whoever
 * releases the PMU can put the setting back.
 */
struct upmu_sysctl {
	struct file *file; /* NULL while closed */
	int original;
};

int upmu_sysctl_open(struct upmu_sysctl *setting, const char *path);
int upmu_sysctl_read(struct upmu_sysctl *setting);
int upmu_sysctl_write(struct upmu_sysctl *setting, int value);
void upmu_sysctl_close(struct upmu_sysctl *setting);

int upmu_watchdog_stop(struct upmu_extack *extack);
bool upmu_watchdog_stopped(void);
/* Does nothing unless the module stopped it. The CPUs must have been released. */
void upmu_watchdog_restore(void);

#endif
