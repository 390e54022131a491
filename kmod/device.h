/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/upmu. */
#ifndef UPMU_DEVICE_H
#define UPMU_DEVICE_H

#include <linux/miscdevice.h>

#include "extack.h"
#include "page.h"

extern struct miscdevice upmu_device;

/* The reader lasts as long as the file. -EBADF if that is NULL or another, -EBUSY if attached. */
int upmu_device_unattached_reader(const struct file *file, struct upmu_reader **reader,
				  struct upmu_extack *extack);

#endif
