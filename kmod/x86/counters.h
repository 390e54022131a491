/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_X86_COUNTERS_H
#define UPMU_X86_COUNTERS_H

#include "../pmu.h"

extern const struct upmu_pmu_ops upmu_intel, upmu_amd;

/* On the CPU: makes the next intact() read every register back. Safe in an NMI. */
void upmu_x86_suspect(void);

#endif
