/* SPDX-License-Identifier: GPL-2.0 */
/* Carries the counts and the watch on writes through a suspend. */
#ifndef UPMU_X86_SUSPEND_H
#define UPMU_X86_SUSPEND_H

#include "../extack.h"

int upmu_x86_follow_suspends(struct upmu_extack *extack);
void upmu_x86_ignore_suspends(void);

#endif
