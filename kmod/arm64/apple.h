/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_APPLE_H
#define UPMU_APPLE_H

#include "../pmu.h"

/* A select has the layout of hw.config_base in perf's driver, so that the guard can take one. */
#define APPLE_SELECT_EVENT 0xff
#define APPLE_SELECT_USER 0x100
#define APPLE_SELECT_KERNEL 0x200

extern const struct upmu_pmu_ops upmu_apple;

static inline bool upmu_is_apple(u32 midr)
{
	return midr >> 24 == 0x61;
}

/* Why the back end must not run on this Apple core, and the cure; or NULL. */
const char *upmu_apple_refusal(u32 midr, bool at_el2, bool asked_for);

#endif
