/* SPDX-License-Identifier: GPL-2.0 */
/* What CPUID says of Intel's and AMD's PMUs, and which counters an event may use. All pure. */
#ifndef UPMU_X86_RULES_H
#define UPMU_X86_RULES_H

#include "../pmu.h"

#define X86_FIXED 32 /* the first fixed counter's number, as in the global control register */

/* Intel's first addresses have room for these. Perfmon 6 has a second range, for more. */
#define INTEL_OLD_GENERAL 10
#define INTEL_OLD_FIXED 7
#define INTEL_MAX_GENERAL 16
#define INTEL_MAX_FIXED 8

#define X86_SELECT_USER (1ULL << 16)
#define X86_SELECT_KERNEL (1ULL << 17)
#define X86_SELECT_INTERRUPT (1ULL << 20)
#define X86_SELECT_ENABLE (1ULL << 22)

/* Intel's pseudo-event for fixed counter 2. */
#define X86_INTEL_REF_CYCLES 0x0300

/* upmu_pmu_caps.features */
#define X86_FULL_WRITES 0x1 /* a general counter can be given any value */
#define X86_GLOBAL_CONTROL 0x2
#define X86_AMD_CORE_COUNTERS 0x4 /* at MSR 0xc0010200 */
#define X86_SIBLING 0x8 /* Sandy Bridge to Haswell, with Hyper-Threading on in the firmware */

/* A counter's registers for reloading and for PEBS, from perfmon 6. */
enum upmu_intel_extra {
	INTEL_CFG_B,
	INTEL_CFG_C,
	INTEL_EXTRAS
};

struct upmu_cpuid {
	u32 eax, ebx, ecx, edx;
};

typedef struct upmu_cpuid upmu_cpuid_fn(u32 leaf, u32 subleaf);

/* As upmu_pmu_ops.describe(). capabilities is IA32_PERF_CAPABILITIES, or 0. */
const char *upmu_intel_describe(struct upmu_pmu_caps *pmu, upmu_cpuid_fn *cpuid, u64 capabilities);
const char *upmu_amd_describe(struct upmu_pmu_caps *pmu, upmu_cpuid_fn *cpuid);

/* As upmu_pmu_ops.encode(). */
const char *upmu_intel_encode(const struct upmu_pmu_caps *pmu, u64 code, u32 filter,
			      bool per_thread, struct upmu_hw_event *encoding);
const char *upmu_amd_encode(const struct upmu_pmu_caps *pmu, u64 code, u32 filter, bool per_thread,
			    struct upmu_hw_event *encoding);

#endif
