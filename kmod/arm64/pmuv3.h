/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_PMUV3_H
#define UPMU_PMUV3_H

#include "../pmu.h"

extern const struct upmu_pmu_ops upmu_pmuv3;

/* Whether this CPU has PMUv3 registers at all. */
bool upmu_pmuv3_present(void);

/* For the wrappers around perf's driver; on the CPU, with interrupts off. */
u64 upmu_pmuv3_overflows(void);
/* Raises or clears a counter's overflow flag, and leaves its count alone. */
void upmu_pmuv3_set_overflow(unsigned int counter, bool set);
/* Silences these counters' overflows until the next read() acknowledges them. */
void upmu_pmuv3_mask_overflows(u64 counters);
/* Whether perf has just opened access for a reader of its own, and so zeroed our counters. */
bool upmu_pmuv3_perf_opened_access(void);

#endif
