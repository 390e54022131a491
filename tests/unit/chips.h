/* SPDX-License-Identifier: GPL-2.0 */
/* CPUID of x86 cores that the lab cannot emulate, and the module's rules for them. */
#ifndef UPMU_TESTS_CHIPS_H
#define UPMU_TESTS_CHIPS_H

#include "kernel.h"

#include "../../kmod/x86/models.c"
#include "../../kmod/x86/rules.c"

#define FULL_WRITES (1 << 13)

struct chip {
	u32 signature; /* leaf 1's EAX */
	u32 leaf_a[4];
	u32 leaf_1a, leaf_7_edx, leaf_1_ecx;
	u32 leaf_23[2]; /* subleaf 1's masks of general and fixed counters */
	u32 reloadable[2], pebs[2]; /* the same of subleaves 2 and 5 */
	u32 last_leaf; /* if not the last that the above need */
	bool amd, core_counters;
	u32 leaf_80000022[2];
};

/* clang-format off */
#define SIGNATURE(family, model) (((family) > 15 ? ((family) - 15) << 20 | 15 << 8 : (family) << 8) | \
				  ((model) >> 4) << 16 | ((model) & 15) << 4)
#define PERFMON(version, general, fixed) \
	{ 0x07300000 | (general) << 8 | (version), 0, (version) >= 5 ? (1 << (fixed)) - 1 : 0, 0x600 | (fixed) }
#define INTEL_CHIP(model, version, general, fixed, ...) \
	(&(const struct chip){ .signature = SIGNATURE(6, model), .leaf_a = PERFMON(version, general, fixed), __VA_ARGS__ })
#define AMD_CHIP(family, ...) (&(const struct chip){ .signature = SIGNATURE(family, 1), .amd = true, __VA_ARGS__ })
#define HYBRID_CORE(id) .leaf_1a = (id), .leaf_7_edx = 1 << 15

#define CORE_2 (&(const struct chip){ .signature = 0x10676, .leaf_a = { 0x07280202, 0, 0, 0x503 } })
#define NEHALEM INTEL_CHIP(0x1a, 3, 4, 3)
#define WESTMERE INTEL_CHIP(0x2c, 3, 4, 3)
#define SANDY_BRIDGE INTEL_CHIP(0x2a, 3, 8, 3)
#define IVY_BRIDGE INTEL_CHIP(0x3a, 3, 8, 3)
#define HASWELL INTEL_CHIP(0x3c, 3, 8, 3)
#define BROADWELL INTEL_CHIP(0x4f, 3, 4, 3)
#define SKYLAKE INTEL_CHIP(0x5e, 4, 4, 3)
#define GOLDMONT INTEL_CHIP(0x5c, 4, 4, 3)
#define ICE_LAKE INTEL_CHIP(0x6a, 5, 8, 4)
#define SAPPHIRE_RAPIDS INTEL_CHIP(0x8f, 5, 8, 4)
#define ALDER_LAKE_P INTEL_CHIP(0x97, 5, 6, 3, HYBRID_CORE(0x40000001))
#define ALDER_LAKE_E INTEL_CHIP(0x97, 5, 6, 3, HYBRID_CORE(0x20000001))
#define ARROW_LAKE_P INTEL_CHIP(0xc5, 5, 8, 3, HYBRID_CORE(0x40000003), .leaf_23 = { 0x3ff, 0x0f })
#define ARROW_LAKE_E INTEL_CHIP(0xc5, 5, 8, 3, HYBRID_CORE(0x20000003), .leaf_23 = { 0xff, 0x77 })
#define ARROW_LAKE_LP INTEL_CHIP(0xc5, 5, 8, 3, HYBRID_CORE(0x20000002), .leaf_23 = { 0xff, 0x07 })
#define PANTHER_LAKE_P INTEL_CHIP(0xcc, 6, 8, 3, HYBRID_CORE(0x40000004), .leaf_23 = { 0x3ff, 0x0f }, \
				  .reloadable = { 0x3fc, 0x07 }, .pebs = { 0x1ff, 0x0f })
#define K10 AMD_CHIP(0x10)
#define BULLDOZER AMD_CHIP(0x15, .core_counters = true)
#define ZEN_2 AMD_CHIP(0x17, .core_counters = true)
#define ZEN_4 AMD_CHIP(0x19, .core_counters = true, .leaf_80000022 = { 1, 0x4106 })
/* clang-format on */

static const struct chip *asked;

static inline struct upmu_cpuid fake_leaf_23(u32 subleaf)
{
	if (!subleaf)
		return (struct upmu_cpuid){ .eax = asked->pebs[0] ? 0x3f : 0x3 };
	if (subleaf == 1)
		return (struct upmu_cpuid){ asked->leaf_23[0], asked->leaf_23[1], 0, 0 };
	if (!asked->pebs[0])
		return (struct upmu_cpuid){ ~0U, ~0U, ~0U, ~0U };
	if (subleaf == 2)
		return (struct upmu_cpuid){ asked->reloadable[0], asked->reloadable[1], ~0U, ~0U };
	return (struct upmu_cpuid){ asked->pebs[0], 0, asked->pebs[1], 0 };
}

/* Intel answers a leaf that it lacks with another's data. */
static inline struct upmu_cpuid fake_cpuid(u32 leaf, u32 subleaf)
{
	u32 last = asked->last_leaf ?: asked->leaf_23[0] ? 0x23 : asked->leaf_1a ? 0x20 : 0x16;
	u32 last_extended = asked->leaf_80000022[0] ? 0x80000022 : 0x8000001f;

	if (leaf > (leaf >> 31 ? last_extended : last))
		return (struct upmu_cpuid){ ~0U, ~0U, ~0U, ~0U };
	switch (leaf) {
	case 0:
		return (struct upmu_cpuid){ .eax = last };
	case 1:
		return (struct upmu_cpuid){ .eax = asked->signature, .ecx = asked->leaf_1_ecx };
	case 7:
		return (struct upmu_cpuid){ .eax = subleaf && asked->leaf_23[0] ? 1 << 8 : 0,
					    .edx = subleaf ? 0 : asked->leaf_7_edx };
	case 0xa:
		return (struct upmu_cpuid){ asked->leaf_a[0], asked->leaf_a[1], asked->leaf_a[2],
					    asked->leaf_a[3] };
	case 0x1a:
		return (struct upmu_cpuid){ .eax = asked->leaf_1a };
	case 0x23:
		return fake_leaf_23(subleaf);
	case 0x80000000:
		return (struct upmu_cpuid){ .eax = last_extended };
	case 0x80000001:
		return (struct upmu_cpuid){ .ecx = asked->core_counters << 23 };
	case 0x80000022:
		return (struct upmu_cpuid){ asked->leaf_80000022[0], asked->leaf_80000022[1], 0,
					    0 };
	default:
		return (struct upmu_cpuid){ 0 };
	}
}

static inline const char *describe_chip(const struct chip *chip, struct upmu_pmu_caps *pmu)
{
	asked = chip;
	*pmu = (struct upmu_pmu_caps){ 0 };
	return chip->amd ? upmu_amd_describe(pmu, fake_cpuid) :
			   upmu_intel_describe(pmu, fake_cpuid, FULL_WRITES);
}

/* For user mode. */
static inline const char *encode_on(const struct chip *chip, u64 code,
				    struct upmu_hw_event *encoding)
{
	struct upmu_pmu_caps pmu;

	*encoding = (struct upmu_hw_event){ 0 };
	return describe_chip(chip, &pmu) ?:
					   (chip->amd ? upmu_amd_encode : upmu_intel_encode)(
				   &pmu, code, UPMU_FILTER_USER, true, encoding);
}

#endif
