/* SPDX-License-Identifier: GPL-2.0 */
/* Notices, as they happen, other code's writes to a held CPU's PMU. */
#ifndef UPMU_X86_WATCH_H
#define UPMU_X86_WATCH_H

#include "../extack.h"

int upmu_x86_watch_open(struct upmu_extack *extack);
void upmu_x86_watch_close(void);

/* The part of it that the machine must not go to sleep with. */
int upmu_x86_watch_writes(struct upmu_extack *extack);
void upmu_x86_unwatch_writes(void);
bool upmu_x86_watching_writes(void);

#endif
