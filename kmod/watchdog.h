/* SPDX-License-Identifier: GPL-2.0 */
/* The NMI watchdog's setting. Call with upmu_mutex held and CPU hotplug not locked. */
#ifndef UPMU_WATCHDOG_H
#define UPMU_WATCHDOG_H

#include "extack.h"

int upmu_watchdog_stop(struct upmu_extack *extack);
bool upmu_watchdog_stopped(void);
/* Does nothing unless the module stopped it. The cores must have been released. */
void upmu_watchdog_restore(void);

#endif
