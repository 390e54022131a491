/* SPDX-License-Identifier: GPL-2.0 */
/* A one-digit kernel setting in sysfs or procfs. */
#ifndef UPMU_SYSCTL_H
#define UPMU_SYSCTL_H

#include <linux/fs.h>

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
/* The kernel's handlers lock CPU hotplug, so the caller must not have. */
int upmu_sysctl_write(struct upmu_sysctl *setting, int value);
void upmu_sysctl_close(struct upmu_sysctl *setting);

#endif
