/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UPMU_X86_COUNTERS_H
#define UPMU_X86_COUNTERS_H

#include "rules.h"

extern const struct upmu_pmu_ops upmu_intel, upmu_amd;

/* These run on the CPU, and are safe in an NMI. */

/* Makes the next intact() read every register back. */
void upmu_x86_suspect(void);
/* Turns the guard's counter off, if it is on and no event shares it. */
void upmu_x86_silence_guard(const struct upmu_hw *hw);
/* Something else has written this register, and will expect to find the value there. */
void upmu_x86_extra_written(unsigned int nr, enum upmu_intel_extra extra, u64 value);
/* Clears AMD's overflow flags, but for those that perf waits for. It warns of any other. */
void upmu_x86_forget_overflows(const struct upmu_hw *hw);

#endif
