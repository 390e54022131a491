/* SPDX-License-Identifier: GPL-2.0 */
/* Notices, as they happen, other code's writes to a held CPU's PMU. */
#ifndef UPMU_X86_WATCH_H
#define UPMU_X86_WATCH_H

#include "../tracepoint.h"

/* Apart, since the machine must not go to sleep with the first attached. */
extern struct upmu_probe upmu_x86_write_probes[], upmu_x86_ipi_probes[];

#endif
