// SPDX-License-Identifier: GPL-2.0
#include "models.h"
#include "rules.h"

#define INTEL_ANY_THREAD (1ULL << 21)
#define INTEL_METRICS 0x8000 /* event 0 with a unit mask from 0x80 names a field of PERF_METRICS */
#define INTEL_ARROW_LAKE_H 0x6c5
#define INTEL_CRESTMONT_ID 0x20000002 /* CPUID.1AH:EAX */

/* CPUID.7:EDX */
#define INTEL_RTM_ALWAYS_ABORT (1 << 11)
#define INTEL_TSX_FORCE_ABORT (1 << 13)
#define INTEL_HYBRID (1 << 15)

/* CPUID.23H:EAX has a bit for each of these subleaves. */
#define INTEL_LEAF_COUNTERS 1
#define INTEL_LEAF_RELOAD 2
#define INTEL_LEAF_PEBS 5

#define NO_COUNTER "fits none of the counters"

static u64 rules_low_bits(unsigned int count)
{
	return upmu_bit(count) - 1;
}

/* The family in bits 8 and up, the model below. */
static u32 rules_family_and_model(upmu_cpuid_fn *cpuid)
{
	u32 eax = cpuid(1, 0).eax;
	u32 family = eax >> 8 & 15, model = eax >> 4 & 15;

	if (family == 6 || family == 15)
		model |= eax >> 12 & 0xf0;
	if (family == 15)
		family += eax >> 20 & 0xff;
	return family << 8 | model;
}

static void rules_place_guard(struct upmu_pmu_caps *pmu, u64 counters)
{
	pmu->guard = 63 - __builtin_clzll(counters);
	pmu->shared_guard = pmu->guard;
}

static u64 rules_add_filter(u64 code, u32 filter)
{
	return code | (filter & UPMU_FILTER_USER ? X86_SELECT_USER : 0) |
	       (filter & UPMU_FILTER_KERNEL ? X86_SELECT_KERNEL : 0);
}

static u32 rules_intel_type(const struct upmu_pmu_caps *pmu, upmu_cpuid_fn *cpuid)
{
	u32 id = cpuid(0, 0).eax >= 0x1a ? cpuid(0x1a, 0).eax : 0;

	/* This part has two designs of efficiency core. */
	if (pmu->model == INTEL_ARROW_LAKE_H && id == INTEL_CRESTMONT_ID)
		return INTEL_TYPE_LOW_POWER;
	return id >> 24;
}

/* All zeroes if the CPU lacks this part of leaf 0x23. */
static struct upmu_cpuid rules_extended_leaf(upmu_cpuid_fn *cpuid, unsigned int subleaf)
{
	if (cpuid(0, 0).eax >= 0x23 && cpuid(7, 1).eax & 1 << 8 &&
	    cpuid(0x23, 0).eax & 1 << subleaf)
		return cpuid(0x23, subleaf);
	return (struct upmu_cpuid){ 0 };
}

/* Counters that can be reloaded have CFG_B and CFG_C. Those with architectural PEBS have CFG_C. */
static void rules_find_extra_registers(struct upmu_pmu_caps *pmu, upmu_cpuid_fn *cpuid)
{
	struct upmu_cpuid reload = rules_extended_leaf(cpuid, INTEL_LEAF_RELOAD);
	struct upmu_cpuid pebs = rules_extended_leaf(cpuid, INTEL_LEAF_PEBS);

	pmu->with_extra[INTEL_CFG_B] = reload.eax | (u64)reload.ebx << X86_FIXED;
	pmu->with_extra[INTEL_CFG_C] =
		pmu->with_extra[INTEL_CFG_B] | pebs.eax | (u64)pebs.ecx << X86_FIXED;
}

/* Leaf 0xa has the counters that all core types share. This finds the rest. */
static void rules_add_own_counters(struct upmu_pmu_caps *pmu, upmu_cpuid_fn *cpuid, u64 *fixed)
{
	struct upmu_cpuid own = rules_extended_leaf(cpuid, INTEL_LEAF_COUNTERS);

	if (own.eax) {
		pmu->general = own.eax;
		*fixed = own.ebx;
	} else if (cpuid(7, 0).edx & INTEL_HYBRID && upmu_intel_design(pmu) == INTEL_GLC &&
		   pmu->general == rules_low_bits(6) && *fixed == rules_low_bits(3)) {
		/* Alder Lake and Raptor Lake have no leaf for them. */
		pmu->general = rules_low_bits(8);
		*fixed = rules_low_bits(4);
	}
}

const char *upmu_intel_describe(struct upmu_pmu_caps *pmu, upmu_cpuid_fn *cpuid, u64 capabilities)
{
	struct upmu_cpuid leaf;
	u64 shared, fixed;

	if (cpuid(0, 0).eax < 0xa)
		return UPMU_NO_PMU;
	leaf = cpuid(0xa, 0);
	shared = rules_low_bits(leaf.eax >> 8 & 0x1f);
	pmu->version = leaf.eax & 0xff;
	if (!pmu->version || !shared)
		return UPMU_NO_PMU;
	if (pmu->version < 2)
		return "this CPU offers only perfmon 1, as some virtual machines do; have the hypervisor expose the host's PMU (in QEMU, -cpu host,pmu=on)";
	pmu->model = rules_family_and_model(cpuid);
	pmu->type = rules_intel_type(pmu, cpuid);
	pmu->general = shared;
	pmu->general_width = leaf.eax >> 16 & 0xff;
	pmu->fixed_width = leaf.edx >> 5 & 0xff;
	fixed = rules_low_bits(leaf.edx & 0x1f) | (pmu->version >= 5 ? leaf.ecx : 0);
	rules_add_own_counters(pmu, cpuid, &fixed);
	pmu->general &= rules_low_bits(pmu->version >= 6 ? INTEL_MAX_GENERAL : INTEL_OLD_GENERAL);
	fixed &= rules_low_bits(pmu->version >= 6 ? INTEL_MAX_FIXED : INTEL_OLD_FIXED);
	pmu->fixed = fixed << X86_FIXED;
	if (pmu->version >= 6)
		rules_find_extra_registers(pmu, cpuid);
	/* Transactions overwrite counter 3. The guard on it would make perf abort them all instead. */
	if ((cpuid(7, 0).edx & (INTEL_TSX_FORCE_ABORT | INTEL_RTM_ALWAYS_ABORT)) ==
	    INTEL_TSX_FORCE_ABORT)
		pmu->general &= ~upmu_bit(3);
	if (!(pmu->general & shared) || pmu->general_width <= 32 || pmu->general_width > 64)
		return UPMU_NO_PMU;
	if (pmu->fixed_width <= 32 || pmu->fixed_width > 64)
		pmu->fixed = 0;
	pmu->features = X86_GLOBAL_CONTROL | (capabilities & upmu_bit(13) ? X86_FULL_WRITES : 0);
	/* Under a hypervisor, the host's perf keeps siblings apart. */
	if (upmu_intel_design(pmu) & (INTEL_SNB | INTEL_IVB | INTEL_HSW) &&
	    shared == rules_low_bits(4) && !(cpuid(1, 0).ecx >> 31))
		pmu->features |= X86_SIBLING;
	/* A kernel that is older than the CPU knows only the shared counters. */
	rules_place_guard(pmu, pmu->general & shared);
	return NULL;
}

static u64 rules_intel_fixed_counter(const struct upmu_pmu_caps *pmu, u64 code)
{
	/* What each fixed counter counts, as an event of the general ones. */
	static const u16 twins[] = { 0x00c0, 0x003c, 0x013c, 0, 0x0073, 0x019c, 0x02c2 };
	/* On earlier designs 0x013c counts the bus or the crystal, and fixed counter 2 does not. */
	const u16 same_reference = INTEL_GLC | INTEL_LNC | INTEL_PNC | INTEL_GRT | INTEL_ARW;

	for (unsigned int nr = 0; code && nr < sizeof(twins) / sizeof(*twins); nr++) {
		if (code == twins[nr] && (nr != 2 || upmu_intel_design(pmu) & same_reference))
			return upmu_bit(X86_FIXED + nr);
	}
	/* Event 0 with unit mask n + 1 is how Linux and Intel's lists name fixed counter n. */
	if (!(code & 0xff) && code >> 8 >= 1 && code >> 8 <= INTEL_MAX_FIXED)
		return upmu_bit(X86_FIXED + (code >> 8) - 1);
	return 0;
}

const char *upmu_intel_encode(const struct upmu_pmu_caps *pmu, u64 code, u32 filter,
			      bool per_thread, struct upmu_hw_event *encoding)
{
	u64 fixed = pmu->fixed & rules_intel_fixed_counter(pmu, code);
	u64 general = code & 0xff ? pmu->general : 0;
	const char *problem;

	if (code & INTEL_ANY_THREAD)
		return "counts the sibling thread too, which the module does not allow";
	if ((code & 0xf8ff) == INTEL_METRICS)
		return "needs the topdown metrics register, which the module does not program";
	if (!fixed && !general)
		return "does not exist";
	problem = upmu_intel_constrain(pmu, code, &general);
	if (problem)
		return problem;
	if (!fixed && !general)
		return NO_COUNTER;
	if (per_thread && !(pmu->features & X86_FULL_WRITES)) {
		if (!fixed)
			return "cannot be counted per thread without full-width counter writes";
		general = 0;
	}
	encoding->allowed = fixed | general;
	encoding->select = rules_add_filter(code, filter);
	return NULL;
}

const char *upmu_amd_describe(struct upmu_pmu_caps *pmu, upmu_cpuid_fn *cpuid)
{
	unsigned int count = 4;

	pmu->model = rules_family_and_model(cpuid);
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
		return UPMU_NO_PMU;
	pmu->general = rules_low_bits(count);
	pmu->general_width = 48;
	rules_place_guard(pmu, pmu->general);
	return NULL;
}

const char *upmu_amd_encode(const struct upmu_pmu_caps *pmu, u64 code, u32 filter, bool per_thread,
			    struct upmu_hw_event *encoding)
{
	u64 general = pmu->general;
	const char *problem = upmu_amd_constrain(pmu, code, &general);

	if (problem)
		return problem;
	if (!general)
		return NO_COUNTER;
	encoding->allowed = general;
	encoding->select = rules_add_filter(code, filter);
	return NULL;
}
