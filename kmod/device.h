/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/upmu. */
#ifndef UPMU_DEVICE_H
#define UPMU_DEVICE_H

#include <linux/fs.h>

#include "page.h"

int upmu_device_init(void);
void upmu_device_exit(void);
/* NULL if the file is not this device. */
struct upmu_reader *upmu_device_reader(const struct file *file);

#endif
