// SPDX-License-Identifier: GPL-2.0
#include "x86_rules.h"

#define NO_PMU "this CPU has no PMU; in a virtual machine, have the hypervisor expose one"

#define INTEL_ANY_THREAD (1ULL << 21)
#define INTEL_MAX_GENERAL 16
#define INTEL_MAX_FIXED 8

static u64 first(unsigned int count)
{
	return upmu_bit(count) - 1;
}

/* The family in bits 8 and up, the model below. */
static u32 family_and_model(upmu_cpuid_fn *cpuid)
{
	u32 eax = cpuid(1, 0).eax;
	u32 family = eax >> 8 & 15, model = eax >> 4 & 15;

	if (family == 6 || family == 15)
		model |= eax >> 12 & 0xf0;
	if (family == 15)
		family += eax >> 20 & 0xff;
	return family << 8 | model;
}

static void place_lock(struct upmu_pmu *pmu)
{
	pmu->lock = 63 - __builtin_clzll(pmu->general);
	pmu->shared_lock = pmu->lock;
}

static u64 filtered(u64 code, u32 filter)
{
	return code | (filter & UPMU_FILTER_USER ? X86_SELECT_USER : 0) |
	       (filter & UPMU_FILTER_KERNEL ? X86_SELECT_KERNEL : 0);
}

const char *upmu_intel_describe(struct upmu_pmu *pmu, upmu_cpuid_fn *cpuid, u64 capabilities)
{
	u32 last_leaf = cpuid(0, 0).eax;
	struct upmu_cpuid leaf;
	u64 fixed;

	if (last_leaf < 0xa)
		return NO_PMU;
	leaf = cpuid(0xa, 0);
	pmu->version = leaf.eax & 0xff;
	if (!pmu->version || !(leaf.eax >> 8 & 0x1f))
		return NO_PMU;
	if (pmu->version < 2)
		return "this CPU's PMU is older than Intel's perfmon 2; use the perf source";
	pmu->model = family_and_model(cpuid);
	pmu->type = last_leaf >= 0x1a ? cpuid(0x1a, 0).eax >> 24 : 0;
	pmu->general = first(leaf.eax >> 8 & 0x1f);
	pmu->general_width = leaf.eax >> 16 & 0xff;
	pmu->fixed_width = leaf.edx >> 5 & 0xff;
	fixed = first(leaf.edx & 0x1f) | (pmu->version >= 5 ? leaf.ecx : 0);
	/* Leaf 0xa has what all core types share, and leaf 0x23 all that this one has. */
	if (last_leaf >= 0x23 && cpuid(7, 1).eax & 1 << 8 && cpuid(0x23, 0).eax & 2) {
		pmu->general = cpuid(0x23, 1).eax;
		fixed = cpuid(0x23, 1).ebx;
	}
	/* Before perfmon 6 there are registers for no more than these. */
	pmu->general &= first(pmu->version >= 6 ? INTEL_MAX_GENERAL : 8);
	pmu->fixed = (fixed & first(pmu->version >= 6 ? INTEL_MAX_FIXED : 4)) << X86_FIXED;
	if (!pmu->general || pmu->general_width <= 32 || pmu->general_width > 64)
		return NO_PMU;
	if (pmu->fixed_width <= 32 || pmu->fixed_width > 64)
		pmu->fixed = 0;
	pmu->features = X86_GLOBAL_CONTROL | (capabilities & upmu_bit(13) ? X86_FULL_WRITES : 0);
	place_lock(pmu);
	return NULL;
}

static u64 intel_fixed_counter(u64 code)
{
	if (code == 0x00c0)
		return upmu_bit(X86_FIXED);
	if (code == 0x003c)
		return upmu_bit(X86_FIXED + 1);
	/* Event 0 with unit mask n + 1 is how Linux and Intel's lists name fixed counter n. */
	if (!(code & 0xff) && code >> 8 >= 1 && code >> 8 <= INTEL_MAX_FIXED)
		return upmu_bit(X86_FIXED + (code >> 8) - 1);
	return 0;
}

const char *upmu_intel_encode(const struct upmu_pmu *pmu, u64 code, u32 filter, bool per_thread,
			      struct upmu_encoding *encoding)
{
	u64 fixed = pmu->fixed & intel_fixed_counter(code);
	u64 general = code & 0xff ? pmu->general : 0;

	if (code & INTEL_ANY_THREAD)
		return "counts the sibling thread too, which the module does not allow";
	if (!fixed && !general)
		return "does not exist";
	if (per_thread && !(pmu->features & X86_FULL_WRITES)) {
		if (!fixed)
			return "cannot be counted per thread without full-width counter writes";
		general = 0;
	}
	encoding->allowed = fixed | general;
	encoding->select = filtered(code, filter);
	return NULL;
}

const char *upmu_amd_describe(struct upmu_pmu *pmu, upmu_cpuid_fn *cpuid)
{
	unsigned int count = 4;

	pmu->model = family_and_model(cpuid);
	pmu->features = X86_FULL_WRITES;
	if (cpuid(0x80000001, 0).ecx & 1 << 23) {
		pmu->features |= X86_AMD_CORE_COUNTERS;
		count = 6;
	}
	if (cpuid(0x80000000, 0).eax >= 0x80000022 && cpuid(0x80000022, 0).eax & 1) {
		pmu->features |= X86_AMD_CORE_COUNTERS | X86_GLOBAL_CONTROL;
		pmu->version = 2;
		count = cpuid(0x80000022, 0).ebx & 15;
	}
	if (!count)
		return NO_PMU;
	pmu->general = first(count);
	pmu->general_width = 48;
	place_lock(pmu);
	return NULL;
}

const char *upmu_amd_encode(const struct upmu_pmu *pmu, u64 code, u32 filter, bool per_thread,
			    struct upmu_encoding *encoding)
{
	encoding->allowed = pmu->general;
	encoding->select = filtered(code, filter);
	return NULL;
}
