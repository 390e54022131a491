/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_X86_COUNTERS_H
#define UPMU_X86_COUNTERS_H

#include "../pmu.h"

extern const struct upmu_backend upmu_intel, upmu_amd;

/* On the core: makes the next intact() read every register back. Safe in an NMI. */
void upmu_x86_suspect(void);

#endif
