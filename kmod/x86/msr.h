/* SPDX-License-Identifier: GPL-2.0 */
/* The model-specific registers of Intel's and AMD's core PMUs. */
#ifndef UPMU_X86_MSR_H
#define UPMU_X86_MSR_H

#include <asm/msr.h>

#include "rules.h"

#define INTEL_COUNT 0xc1 /* takes 32 bits, and extends their sign */
#define INTEL_SELECT 0x186
#define INTEL_FIXED_COUNT 0x309
#define INTEL_CAPABILITIES 0x345
#define INTEL_FIXED_CONTROL 0x38d
#define INTEL_GLOBAL_CONTROL 0x38f
#define INTEL_FULL_COUNT 0x4c1
/* From perfmon 6: four apart, with fixed counters from X86_FIXED. The old addresses still work. */
#define INTEL_V6_COUNT 0x1900
#define INTEL_V6_SELECT 0x1901
#define INTEL_V6_EXTRA 0x1902 /* CFG_B, then CFG_C */

#define AMD_GLOBAL_STATUS 0xc0000300
#define AMD_GLOBAL_CONTROL 0xc0000301
#define AMD_GLOBAL_STATUS_CLEAR 0xc0000302
#define AMD_SELECT 0xc0010000
#define AMD_COUNT 0xc0010004
#define AMD_CORE_SELECT 0xc0010200 /* two registers apart */
#define AMD_CORE_COUNT 0xc0010201

/* These bypass the write_msr tracepoint, which is left to report everyone else's writes. */
static inline void x86_write(u32 msr, u64 value)
{
	native_wrmsr(msr, (u32)value, (u32)(value >> 32));
}

static inline u64 x86_read(u32 msr)
{
	return __rdmsr(msr);
}

static inline bool x86_is_intel(void)
{
	return upmu_pmu_ops->family == UPMU_FAMILY_INTEL;
}

/* For general counters only. */
static inline u32 x86_select_msr(const struct upmu_pmu_caps *pmu, unsigned int nr)
{
	if (x86_is_intel())
		return pmu->version >= 6 ? INTEL_V6_SELECT + 4 * nr : INTEL_SELECT + nr;
	return pmu->features & X86_AMD_CORE_COUNTERS ? AMD_CORE_SELECT + 2 * nr : AMD_SELECT + nr;
}

static inline u32 x86_count_msr(const struct upmu_pmu_caps *pmu, unsigned int nr)
{
	if (!x86_is_intel())
		return pmu->features & X86_AMD_CORE_COUNTERS ? AMD_CORE_COUNT + 2 * nr :
							       AMD_COUNT + nr;
	if (pmu->version >= 6)
		return INTEL_V6_COUNT + 4 * nr;
	if (nr >= X86_FIXED)
		return INTEL_FIXED_COUNT + nr - X86_FIXED;
	return (pmu->features & X86_FULL_WRITES ? INTEL_FULL_COUNT : INTEL_COUNT) + nr;
}

static inline u32 x86_extra_msr(unsigned int nr, enum upmu_intel_extra extra)
{
	return INTEL_V6_EXTRA + 4 * nr + extra;
}

static inline u32 x86_global_control_msr(void)
{
	return x86_is_intel() ? INTEL_GLOBAL_CONTROL : AMD_GLOBAL_CONTROL;
}

#endif
