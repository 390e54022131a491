/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_ANNOUNCE_H
#define UPMU_ANNOUNCE_H

#include <linux/workqueue.h>

/* Unbound, so that the module's work stays off isolated cores. */
extern struct workqueue_struct *upmu_workqueue;

/* Multicasts a CPU's generation soon. Callable wherever queue_work() is. */
void upmu_notify(unsigned int cpu);
/* Until this, and after the next, announcements are dropped. */
void upmu_notify_start(void);
/* Returns once nothing more will be sent. */
void upmu_notify_stop(void);

#endif
