/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches the hooks that a mode needs, and removes them. Call with upmu_mutex held. */
#ifndef UPMU_MODE_H
#define UPMU_MODE_H

#include "extack.h"
#include "uapi/upmu_uapi.h"

extern enum upmu_mode upmu_mode;

int upmu_mode_open(enum upmu_mode mode, struct upmu_extack *extack);
/* The cores must have been released. */
void upmu_mode_close(void);

#endif
