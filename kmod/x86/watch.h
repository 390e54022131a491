/* SPDX-License-Identifier: GPL-2.0 */
/* Notices, as they happen, other code's writes to a held CPU's PMU, and NMIs. */
#ifndef UPMU_X86_WATCH_H
#define UPMU_X86_WATCH_H

#include "../tracepoint.h"

/* Apart, since the machine must not go to sleep with the first attached. */
extern struct upmu_probe upmu_x86_write_probes[], upmu_x86_ipi_probes[];

/* Keeps perf's NMI handler from seeing the overflows of our counters. */
void upmu_x86_watch_nmis(void);
/* Waits for a grace period, which is too long for the end of each lease. */
void upmu_x86_unwatch_nmis(void);

#endif
