// SPDX-License-Identifier: GPL-2.0
/*
 * A counter accepts any event, and on the wrong one it gives a plausible number. The rules here are
 * those of Linux 7.3's drivers, and those of Intel's event lists where they are stricter.
 */
#include "amd_events.h"
#include "models.h"
#include "rules.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define INTEL_IN_TX_CHECKPOINTED (1ULL << 33)

static const struct {
	u16 design;
	u16 atom; /* the design of a hybrid's efficiency cores */
	u16 family;
	u8 models[12];
} intel_models[] = {
	{ INTEL_PLAIN, 0, 6, { 0x1c, 0x26, 0x27, 0x35, 0x36 } },
	{ INTEL_MEROM, 0, 6, { 0x0f, 0x16, 0x17, 0x1d } },
	{ INTEL_NHM, 0, 6, { 0x1a, 0x1e, 0x1f, 0x2e } },
	{ INTEL_WSM, 0, 6, { 0x25, 0x2c, 0x2f } },
	{ INTEL_SNB, 0, 6, { 0x2a, 0x2d } },
	{ INTEL_IVB, 0, 6, { 0x3a, 0x3e } },
	{ INTEL_HSW, 0, 6, { 0x3c, 0x3f, 0x45, 0x46 } },
	{ INTEL_BDW, 0, 6, { 0x3d, 0x47, 0x4f, 0x56 } },
	{ INTEL_SKL, 0, 6, { 0x4e, 0x55, 0x5e, 0x66, 0x8e, 0x9e, 0xa5, 0xa6 } },
	{ INTEL_ICL, INTEL_SLM, 6, { 0x6a, 0x6c, 0x7d, 0x7e, 0x8a, 0x8c, 0x8d, 0x9d, 0xa7 } },
	{ INTEL_GLC, 0, 6, { 0x8f, 0xad, 0xae, 0xcf } },
	{ INTEL_GLC, INTEL_GRT, 6, { 0x97, 0x9a, 0xaa, 0xac, 0xb5, 0xb7, 0xba, 0xbf, 0xd7 } },
	{ INTEL_LNC, INTEL_GRT, 6, { 0xbd, 0xc5, 0xc6, 0xcc, 0xd5, 0xe5 } },
	{ INTEL_PNC, INTEL_ARW, 18, { 0x01, 0x03 } },
	{ INTEL_PNC, 0, 19, { 0x01 } },
	{ INTEL_SLM, 0, 6, { 0x37, 0x4a, 0x4c, 0x4d, 0x57, 0x5a, 0x75, 0x85 } },
	{ INTEL_SLM, 0, 6, { 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c } },
	{ INTEL_GRT, 0, 6, { 0xaf, 0xb6, 0xbe, 0xdd } },
};

u16 upmu_intel_design(const struct upmu_pmu_caps *pmu)
{
	bool atom = (pmu->type & 0xff) == INTEL_TYPE_ATOM;

	for (unsigned int i = 0; i < COUNT_OF(intel_models); i++) {
		for (const u8 *model = intel_models[i].models; *model; model++) {
			if (pmu->model != (u32)(intel_models[i].family << 8 | *model))
				continue;
			return atom && intel_models[i].atom ? intel_models[i].atom :
							      intel_models[i].design;
		}
	}
	return 0;
}

/* Event numbers from first to last, whose unit masks have these values in these bits. */
struct models_events {
	u16 first, last;
	u8 unit_bits, unit;
};

/* clang-format off */
#define RANGE(first, last) { first, last, 0, 0 }
#define EVENT(number) RANGE(number, number)
#define UNIT(number, unit) { number, number, 0xff, unit }
#define UNIT_BITS(number, bits, unit) { number, number, bits, unit }
/* clang-format on */

static bool models_match(const struct models_events *events, u64 code, unsigned int number)
{
	return number >= events->first && number <= events->last &&
	       (code >> 8 & events->unit_bits) == events->unit;
}

#define SNB_TO_HSW (INTEL_SNB | INTEL_IVB | INTEL_HSW)
#define SNB_TO_SKL (SNB_TO_HSW | INTEL_BDW | INTEL_SKL)
#define COVES (INTEL_GLC | INTEL_LNC | INTEL_PNC)

/* Every row that matches applies. */
static const struct {
	u16 designs;
	struct models_events events;
	u16 counters;
} intel_limits[] = {
	{ INTEL_MEROM, EVENT(0x10), 0x1 },
	{ INTEL_MEROM, RANGE(0x11, 0x13), 0x2 },
	{ INTEL_MEROM, EVENT(0x14), 0x1 },
	{ INTEL_MEROM, EVENT(0x18), 0x1 },
	{ INTEL_MEROM, EVENT(0x19), 0x2 },
	{ INTEL_MEROM, EVENT(0xa1), 0x1 },
	{ INTEL_MEROM, EVENT(0xc9), 0x1 },
	{ INTEL_MEROM, EVENT(0xcb), 0x1 },

	{ INTEL_NHM, RANGE(0x40, 0x43), 0x3 },
	{ INTEL_NHM, EVENT(0x48), 0x3 },
	{ INTEL_NHM | INTEL_WSM, RANGE(0x4c, 0x4e), 0x3 },
	{ INTEL_NHM | INTEL_WSM, RANGE(0x51, 0x53), 0x3 },
	{ INTEL_NHM | INTEL_WSM, EVENT(0x63), 0x3 },
	{ INTEL_WSM, EVENT(0x60), 0x1 },
	{ INTEL_WSM, EVENT(0xb3), 0x1 },

	/* These have eight counters when Hyper-Threading is off, and else four. */
	{ INTEL_SNB, EVENT(0x48), 0x4 },
	{ INTEL_IVB | INTEL_HSW | INTEL_BDW, UNIT(0x48, 0x01), 0x4 },
	{ INTEL_IVB, UNIT(0x79, 0x02), 0xf },
	{ INTEL_IVB, UNIT(0x9c, 0x01), 0xf },
	{ SNB_TO_HSW, EVENT(0xa3), 0xf },
	{ INTEL_SNB, UNIT_BITS(0xa3, 0x02, 0x02), 0x4 },
	{ INTEL_IVB | INTEL_HSW | INTEL_BDW, UNIT_BITS(0xa3, 0x08, 0x08), 0x4 },
	{ SNB_TO_SKL, UNIT(0xc0, 0x01), 0x2 },
	{ INTEL_SKL, EVENT(0xc6), 0xf },
	{ INTEL_SNB | INTEL_HSW, EVENT(0xcd), 0x8 },
	{ SNB_TO_SKL, RANGE(0xcd, 0xd3), 0xf },

	{ INTEL_ICL, RANGE(0x03, 0x0a), 0xf },
	{ INTEL_ICL, RANGE(0x1f, 0x28), 0xf },
	{ INTEL_ICL, EVENT(0x32), 0xf },
	{ INTEL_ICL, RANGE(0x48, 0x56), 0xf },
	{ INTEL_ICL, RANGE(0x60, 0x8b), 0xf },
	{ INTEL_ICL, RANGE(0xa8, 0xb0), 0xf },
	{ INTEL_ICL, RANGE(0xb7, 0xbd), 0xf },
	{ INTEL_ICL, RANGE(0xd0, 0xe6), 0xf },
	{ INTEL_ICL, RANGE(0xef, 0xf4), 0xf },
	/* CYCLE_ACTIVITY, but for its unit masks 0x04 and 0x10. */
	{ INTEL_ICL | INTEL_GLC, UNIT_BITS(0xa3, 0x01, 0x01), 0xf },
	{ INTEL_ICL | INTEL_GLC, UNIT_BITS(0xa3, 0x02, 0x02), 0xf },
	{ INTEL_ICL | INTEL_GLC, UNIT_BITS(0xa3, 0x08, 0x08), 0xf },

	/* All below 0x90 but the architectural events 0x2e and 0x3c. */
	{ INTEL_GLC, RANGE(0x01, 0x2d), 0xf },
	{ INTEL_GLC, RANGE(0x2f, 0x3b), 0xf },
	{ INTEL_GLC, RANGE(0x3d, 0x8f), 0xf },
	{ INTEL_GLC, UNIT(0xcd, 0x02), 0x1 },
	{ INTEL_GLC | INTEL_PNC, EVENT(0xce), 0x1 },
	{ COVES, UNIT(0xa4, 0x04), 0x1 },
	{ COVES, UNIT(0xa4, 0x08), 0x1 },
	{ COVES, RANGE(0xd0, 0xdf), 0xf },
	{ INTEL_LNC | INTEL_PNC, EVENT(0x20), 0xf },
	{ INTEL_LNC | INTEL_PNC, UNIT(0xa4, 0x10), 0x8 },
	{ INTEL_LNC | INTEL_PNC, UNIT(0xb1, 0x01), 0x8 },
	{ INTEL_LNC | INTEL_PNC, UNIT(0xcd, 0x02), 0x3 },
	{ INTEL_LNC, UNIT(0x48, 0x01), 0x4 },
	{ INTEL_LNC, UNIT(0x75, 0x01), 0x4 },
	{ INTEL_LNC, UNIT_BITS(0xa3, 0x08, 0x08), 0x4 },
	{ INTEL_LNC, UNIT(0xe0, 0x00), 0xf },
	{ INTEL_PNC, RANGE(0x46, 0x48), 0xf },
	{ INTEL_PNC, RANGE(0x75, 0x79), 0xf },
	{ INTEL_PNC, EVENT(0xb2), 0xf },

	{ INTEL_ARW, UNIT(0x75, 0x01), 0x1 },
	{ INTEL_ARW, UNIT(0x75, 0x02), 0x2 },
	{ INTEL_ARW, UNIT(0xd3, 0x21), 0x1 },
	{ INTEL_ARW, UNIT(0xd3, 0x22), 0x1 },
};

#define UNPROGRAMMED(what) "needs " what ", which the module does not program"
#define OFFCORE UNPROGRAMMED("an offcore response register")
#define SNOOP UNPROGRAMMED("a snoop response register")
#define LATENCY UNPROGRAMMED("PEBS and the load latency register")
#define FRONT_END UNPROGRAMMED("the front-end event register")

#define NHM_TO_ICL (INTEL_NHM | INTEL_WSM | SNB_TO_SKL | INTEL_ICL)

static const struct {
	u16 designs;
	struct models_events events;
	const char *problem;
} intel_refusals[] = {
	{ NHM_TO_ICL | INTEL_SLM | INTEL_GRT | INTEL_ARW, EVENT(0xb7), OFFCORE },
	{ NHM_TO_ICL & ~INTEL_NHM, UNIT(0xbb, 0x01), OFFCORE },
	{ COVES, RANGE(0x2a, 0x2b), OFFCORE },
	{ INTEL_PNC, UNIT_BITS(0x4f, 0xf0, 0), OFFCORE },
	{ INTEL_PNC, UNIT_BITS(0xd6, 0xf0, 0), OFFCORE },
	{ INTEL_GRT | INTEL_ARW, UNIT_BITS(0x27, 0xfc, 0), SNOOP },
	{ INTEL_NHM | INTEL_WSM, UNIT(0x0b, 0x10), LATENCY },
	{ SNB_TO_SKL | INTEL_ICL | COVES, UNIT(0xcd, 0x01), LATENCY },
	{ INTEL_GRT | INTEL_ARW, UNIT(0xd0, 0x05), LATENCY },
	{ INTEL_SNB | INTEL_IVB, UNIT(0xcd, 0x02), UNPROGRAMMED("PEBS") },
	{ INTEL_SKL | INTEL_ICL | COVES, UNIT_BITS(0xc6, 0xfc, 0), FRONT_END },
	{ COVES, UNIT(0xad, 0x40), FRONT_END },
	{ COVES, UNIT(0xc2, 0x04), FRONT_END },
};

static const char *models_intel_refusal(const struct upmu_pmu_caps *pmu, u16 design, u64 code)
{
	unsigned int number = code & 0xff;

	for (unsigned int i = 0; i < COUNT_OF(intel_refusals); i++) {
		if (intel_refusals[i].designs & design &&
		    models_match(&intel_refusals[i].events, code, number))
			return intel_refusals[i].problem;
	}
	/* Errata BJ122, BV98 and HSD29. perf keeps the sibling's counter idle; the module cannot. */
	if (design & SNB_TO_HSW && pmu->features & X86_SIBLING && number >= 0xd0 && number <= 0xd3)
		return "corrupts the sibling thread's counts while Hyper-Threading is on";
	return NULL;
}

const char *upmu_intel_constrain(const struct upmu_pmu_caps *pmu, u64 code, u64 *counters)
{
	u16 design = upmu_intel_design(pmu);
	u16 guess = (pmu->type & 0xff) == INTEL_TYPE_ATOM ? INTEL_ARW : COVES;
	u16 limits = design ? design : guess;
	const char *problem = models_intel_refusal(pmu, design, code);

	if (problem)
		return problem;
	if (code & INTEL_IN_TX_CHECKPOINTED)
		*counters &= upmu_bit(2);
	for (unsigned int i = 0; i < COUNT_OF(intel_limits); i++) {
		u64 left = *counters & intel_limits[i].counters;

		/* An unknown model gets the latest designs' limits, but no refusal on a guess. */
		if (intel_limits[i].designs & limits && (design || left) &&
		    models_match(&intel_limits[i].events, code, code & 0xff))
			*counters = left;
	}
	return NULL;
}

#define NORTHBRIDGE "belongs to the northbridge, whose counters all cores share"

/* The first row that matches applies. If none does, bits 4 to 7 of the number decide. */
static const struct {
	struct models_events events;
	u8 counters;
} amd_15h_exceptions[] = {
	{ UNIT_BITS(0x000, 0xf0, 0), 0x38 },
	{ UNIT_BITS(0x000, 0x0f, 0), 0x38 },
	{ EVENT(0x000), 0x08 },
	{ EVENT(0x003), 0x08 },
	{ EVENT(0x00b), 0x08 },
	{ EVENT(0x00d), 0x08 },
	{ EVENT(0x023), 0x07 },
	{ EVENT(0x02d), 0x08 },
	{ EVENT(0x02e), 0x09 },
	{ EVENT(0x031), 0x07 },
	{ EVENT(0x043), 0x07 },
	{ RANGE(0x045, 0x046), 0x07 },
	{ RANGE(0x054, 0x055), 0x07 },
	{ EVENT(0x08f), 0x01 },
	{ RANGE(0x0db, 0x0df), 0x3f },
	{ RANGE(0x187, 0x188), 0x01 },
	{ EVENT(0x1c0), 0x38 },
	{ EVENT(0x1d6), 0x3f },
	{ EVENT(0x1d8), 0x3f },
};

static u8 models_amd_15h_counters(u64 code, unsigned int number)
{
	static const u8 by_block[16] = { 0x38, 0x38, 0x3f, 0x3f, 0x3f, 0x3f, 0x07,
					 0x07, 0x07, 0x07, 0x00, 0x00, 0x3f, 0x07 };
	u8 unit = code >> 8;

	/* With more than one bit in the unit mask. */
	if (unit & (unit - 1) && (number == 0x004 || number == 0x031))
		return number == 0x004 ? 0x08 : 0;
	for (unsigned int i = 0; i < COUNT_OF(amd_15h_exceptions); i++) {
		if (models_match(&amd_15h_exceptions[i].events, code, number))
			return amd_15h_exceptions[i].counters;
	}
	return by_block[number >> 4 & 15];
}

const char *upmu_amd_constrain(const struct upmu_pmu_caps *pmu, u64 code, u64 *counters)
{
	unsigned int number = (code >> 24 & 0xf00) | (code & 0xff), family = pmu->model >> 8;
	enum upmu_amd_flaw flaw = upmu_amd_flaw(pmu->model, code);

	if (flaw == UPMU_AMD_ABSENT)
		return "does not exist";
	if (family >= 0x17) {
		/* Retired FLOPs may be over 15 in a cycle. The next counter would have to Merge. */
		if (number == 0x003 || number == 0xfff || flaw == UPMU_AMD_UNPAIRED)
			return UNPROGRAMMED("a merged pair of counters");
		return NULL;
	}
	if ((number & 0xe0) == 0xe0)
		return NORTHBRIDGE;
	if (family == 0x15 && pmu->features & X86_AMD_CORE_COUNTERS)
		*counters &= models_amd_15h_counters(code, number);
	return NULL;
}
