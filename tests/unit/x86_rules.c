// SPDX-License-Identifier: GPL-2.0
/* What the module makes of CPUID, and which counters it gives an event. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "chips.h"

#define TEST(name) static void name(void **state)
#define FIXED(nr) (1ULL << (32 + (nr)))

/* Macros, so that a failure has the line of its case. */
#define assert_counters(chip, general_set, fixed_set, guard_nr)      \
	do {                                                         \
		assert_null(describe_chip(chip, &pmu));              \
		assert_int_equal(pmu.general, general_set);          \
		assert_int_equal(pmu.fixed, (u64)(fixed_set) << 32); \
		assert_int_equal(pmu.guard, guard_nr);               \
	} while (0)
#define assert_allowed(chip, code, counters) assert_int_equal(allowed_on(chip, code), counters)
#define assert_says(problem, words) assert_non_null(strstr((problem) ?: "", words))
#define assert_refused(chip, code, words) assert_says(encode_on(chip, code, &encoded), words)

static struct upmu_hw_event encoded;
static struct upmu_pmu_caps pmu;

static u64 allowed_on(const struct chip *chip, u64 code)
{
	return encode_on(chip, code, &encoded) ? 0 : encoded.allowed;
}

TEST(intel_counters_come_from_cpuid)
{
	assert_counters(CORE_2, 0x3, 0x7, 1);
	assert_int_equal(pmu.general_width, 40);
	assert_int_equal(pmu.fixed_width, 40);
	assert_counters(NEHALEM, 0xf, 0x7, 3);
	assert_counters(HASWELL, 0xff, 0x7, 7);
	assert_counters(SKYLAKE, 0xf, 0x7, 3);
	assert_int_equal(pmu.model, 0x65e);
	assert_int_equal(pmu.type, 0);
	assert_counters(ICE_LAKE, 0xff, 0xf, 7);
	/* Before perfmon 6, counters past these have no registers. */
	assert_counters(INTEL_CHIP(0xf0, 5, 12, 8), 0x3ff, 0x7f, 9);
	assert_counters(INTEL_CHIP(0xf0, 6, 12, 6), 0xfff, 0x3f, 11);
	assert_counters(INTEL_CHIP(0xf0, 200, 31, 20), 0xffff, 0xff, 15);
	assert_counters(INTEL_CHIP(0x5e, 2, 4, 0), 0xf, 0, 3);
}

TEST(a_missing_or_old_pmu_is_named)
{
	assert_says(describe_chip(INTEL_CHIP(0x5e, 0, 0, 0), &pmu), "no PMU");
	assert_says(describe_chip(INTEL_CHIP(0x5e, 2, 0, 3), &pmu), "no PMU");
	assert_says(describe_chip(INTEL_CHIP(0x5e, 4, 4, 3, .last_leaf = 5), &pmu), "no PMU");
	assert_says(describe_chip(INTEL_CHIP(0x0e, 1, 2, 0), &pmu), "hypervisor");
	assert_says(describe_chip(AMD_CHIP(0x19, .leaf_80000022 = { 1, 0 }), &pmu), "no PMU");
}

TEST(each_hybrid_core_has_its_own_counters_and_the_same_lock)
{
	assert_counters(ALDER_LAKE_P, 0xff, 0xf, 5);
	assert_int_equal(pmu.type, 0x40);
	assert_counters(ALDER_LAKE_E, 0x3f, 0x7, 5);
	assert_int_equal(pmu.type, 0x20);
	/* With the efficiency cores off in the firmware; and under a hypervisor that offers six. */
	assert_counters(INTEL_CHIP(0x97, 5, 8, 4, HYBRID_CORE(0x40000001)), 0xff, 0xf, 7);
	assert_counters(INTEL_CHIP(0x97, 2, 6, 3), 0x3f, 0x7, 5);

	assert_counters(ARROW_LAKE_P, 0x3ff, 0x0f, 7);
	assert_counters(ARROW_LAKE_E, 0xff, 0x77, 7);
	assert_int_equal(pmu.type, 0x20);
	assert_counters(ARROW_LAKE_LP, 0xff, 0x07, 7);
	assert_int_equal(pmu.type, 0x120);
}

TEST(extra_registers_are_only_where_cpuid_says)
{
	assert_null(describe_chip(PANTHER_LAKE_P, &pmu));
	assert_int_equal(pmu.with_extra[INTEL_CFG_B], 0x7000003fc);
	assert_int_equal(pmu.with_extra[INTEL_CFG_C], 0xf000003ff);
	assert_null(describe_chip(INTEL_CHIP(0xbd, 6, 8, 3, .leaf_23 = { 0x3ff, 0x0f }), &pmu));
	assert_int_equal(pmu.with_extra[INTEL_CFG_B] | pmu.with_extra[INTEL_CFG_C], 0);
}

TEST(counter_3_is_left_to_transactions)
{
	assert_counters(INTEL_CHIP(0x5e, 4, 4, 3, .leaf_7_edx = 1 << 13), 0x7, 0x7, 2);
	assert_counters(INTEL_CHIP(0x5e, 4, 8, 3, .leaf_7_edx = 1 << 13), 0xf7, 0x7, 7);
	assert_allowed(INTEL_CHIP(0x5e, 4, 8, 3, .leaf_7_edx = 1 << 13), 0x01d1, 0x7);
	/* Later microcode aborts every transaction. */
	assert_counters(INTEL_CHIP(0x5e, 4, 4, 3, .leaf_7_edx = 1 << 13 | 1 << 11), 0xf, 0x7, 3);
}

TEST(fixed_counters_take_only_their_own_events)
{
	assert_allowed(SKYLAKE, 0x00c0, FIXED(0) | 0xf);
	assert_allowed(SKYLAKE, 0x003c, FIXED(1) | 0xf);
	assert_allowed(SKYLAKE, 0x0300, FIXED(2));
	assert_allowed(SKYLAKE, 0x0100003c, 0xf);
	assert_allowed(SKYLAKE, 0x013c, 0xf);
	assert_allowed(SAPPHIRE_RAPIDS, 0x013c, FIXED(2) | 0xff);
	assert_allowed(ICE_LAKE, 0x0400, FIXED(3));
	assert_allowed(ARROW_LAKE_E, 0x019c, FIXED(5) | 0xff);
	assert_allowed(ARROW_LAKE_E, 0x0700, FIXED(6));
	assert_allowed(ARROW_LAKE_P, 0x019c, 0x3ff);
	assert_refused(SKYLAKE, 0x0400, "does not exist");
	assert_refused(ARROW_LAKE_E, 0x0400, "does not exist");
	assert_refused(ICE_LAKE, 0, "does not exist");
	assert_refused(SKYLAKE, 0x01000300, "does not exist");
}

TEST(intel_events_keep_to_their_counters)
{
	assert_allowed(CORE_2, 0x0012, 0x2);
	assert_allowed(CORE_2, 0x01cb, 0x1);
	assert_allowed(NEHALEM, 0x0f40, 0x3);
	assert_allowed(WESTMERE, 0x0160, 0x1);
	assert_allowed(SANDY_BRIDGE, 0x020002a3, 0x4);
	assert_allowed(IVY_BRIDGE, 0x020002a3, 0xf);
	assert_allowed(HASWELL, 0x0148, 0x4);
	assert_allowed(HASWELL, 0x0248, 0xff);
	assert_allowed(BROADWELL, 0x0c000ca3, 0x4);
	assert_allowed(SKYLAKE, 0x01c0, 0x2);
	assert_allowed(SKYLAKE, 0x0148, 0xf);
	assert_allowed(SKYLAKE, 0x20000003c, 0x4); /* in_tx_cp */
	assert_allowed(ICE_LAKE, 0x01d1, 0xf);
	assert_allowed(ICE_LAKE, 0x0c000ca3, 0xf);
	assert_allowed(ICE_LAKE, 0x140014a3, 0xff);
	assert_allowed(ICE_LAKE, 0x010e, 0xff);
	assert_allowed(SAPPHIRE_RAPIDS, 0x0e11, 0xf);
	assert_allowed(SAPPHIRE_RAPIDS, 0x412e, 0xff);
	assert_allowed(SAPPHIRE_RAPIDS, 0x08a4, 0x1);
	assert_allowed(ALDER_LAKE_P, 0x01d1, 0xf);
	assert_allowed(ALDER_LAKE_E, 0x01d1, 0x3f);
	assert_allowed(ARROW_LAKE_P, 0x01b1, 0x8);
	assert_allowed(ARROW_LAKE_LP, 0x01b1, 0xff);
	/* A hypervisor that offers two counters. */
	assert_refused(INTEL_CHIP(0x3c, 2, 2, 3), 0x0148, "fits none");
}

TEST(what_needs_another_register_is_refused_by_name)
{
	assert_refused(SKYLAKE, 0x01b7, "offcore");
	assert_refused(SKYLAKE, 0x01bb, "offcore");
	assert_refused(GOLDMONT, 0x02b7, "offcore");
	assert_refused(ALDER_LAKE_P, 0x012a, "offcore");
	assert_refused(ALDER_LAKE_E, 0x01b7, "offcore");
	assert_refused(ARROW_LAKE_E, 0x0127, "snoop");
	assert_refused(NEHALEM, 0x100b, "load latency");
	assert_refused(ICE_LAKE, 0x01cd, "load latency");
	assert_refused(ALDER_LAKE_E, 0x05d0, "load latency");
	assert_refused(IVY_BRIDGE, 0x02cd, "PEBS");
	assert_refused(SKYLAKE, 0x01c6, "front-end");
	assert_refused(SAPPHIRE_RAPIDS, 0x04c2, "front-end");
	assert_refused(ICE_LAKE, 0x8000, "topdown metrics");
	assert_refused(SAPPHIRE_RAPIDS, 0x8700, "topdown metrics");
	assert_refused(SKYLAKE, 0x20003c, "sibling");
	/* The same numbers are plain events elsewhere. */
	assert_allowed(ALDER_LAKE_E, 0x04c2, 0x3f);
	assert_allowed(ALDER_LAKE_P, 0x01b7, 0xff);
}

TEST(events_that_leak_to_the_sibling_are_refused)
{
	assert_refused(INTEL_CHIP(0x3c, 3, 4, 3), 0x81d0, "Hyper-Threading");
	assert_refused(INTEL_CHIP(0x2a, 3, 4, 3), 0x01d3, "Hyper-Threading");
	assert_allowed(INTEL_CHIP(0x3c, 2, 4, 3, .leaf_1_ecx = 1U << 31), 0x81d0, 0xf);
	assert_allowed(HASWELL, 0x81d0, 0xf);
	assert_allowed(BROADWELL, 0x81d0, 0xf);
}

TEST(an_unknown_model_gets_the_latest_limits_and_no_refusal)
{
	const struct chip *const chips[] = { INTEL_CHIP(0xf0, 9, 12, 4), INTEL_CHIP(0xf0, 2, 2, 3),
					     INTEL_CHIP(0xf0, 9, 8, 3, HYBRID_CORE(0x20000009)) };

	for (size_t i = 0; i < COUNT_OF(chips); i++) {
		for (u64 code = 0; code < 0x10000; code++)
			assert_true(!(code & 0xff) || allowed_on(chips[i], code));
	}
	assert_allowed(chips[0], 0x00c0, FIXED(0) | 0xfff);
	assert_allowed(chips[0], 0x412e, 0xfff);
	assert_allowed(chips[0], 0x00c5, 0xfff);
	assert_allowed(chips[0], 0x01d1, 0xf);
	assert_allowed(chips[0], 0x0148, 0x4);
	assert_allowed(chips[2], 0x01d1, 0xff);
	assert_allowed(chips[2], 0x0275, 0x2);
}

TEST(without_full_writes_only_fixed_counters_follow_a_thread)
{
	asked = CORE_2;
	memset(&pmu, 0, sizeof(pmu));
	assert_null(upmu_intel_describe(&pmu, fake_cpuid, 0));
	assert_null(upmu_intel_encode(&pmu, 0xc0, UPMU_FILTER_KERNEL, true, &encoded));
	assert_int_equal(encoded.allowed, FIXED(0));
	assert_int_equal(encoded.select, 0x200c0);
	assert_says(upmu_intel_encode(&pmu, 0xc4, UPMU_FILTER_USER, true, &encoded), "per thread");
	assert_null(upmu_intel_encode(&pmu, 0xc4, UPMU_FILTER_USER, false, &encoded));
}

TEST(amd_has_four_six_or_what_it_says)
{
	assert_counters(K10, 0xf, 0, 3);
	assert_int_equal(pmu.features, X86_FULL_WRITES);
	assert_counters(ZEN_2, 0x3f, 0, 5);
	assert_int_equal(pmu.features, X86_FULL_WRITES | X86_AMD_CORE_COUNTERS);
	assert_counters(ZEN_4, 0x3f, 0, 5);
	assert_int_equal(pmu.features,
			 X86_FULL_WRITES | X86_AMD_CORE_COUNTERS | X86_GLOBAL_CONTROL);
	assert_counters(AMD_CHIP(0x2f, .leaf_80000022 = { 1, 8 }), 0xff, 0, 7);
}

TEST(amd_events_have_twelve_bits)
{
	assert_allowed(ZEN_4, 0x1000003a0, 0x3f);
	assert_int_equal(encoded.select, 0x1000103a0);
	assert_refused(ZEN_2, 0xff03, "merged pair");
	assert_refused(ZEN_4, 0xf000000ff, "merged pair");
	assert_allowed(ZEN_4, 0x100000003, 0x3f);
	assert_allowed(K10, 0xff03, 0xf);
	assert_refused(K10, 0x40000f7e0, "northbridge");
	assert_allowed(ZEN_2, 0xe0, 0x3f);
	/* Model 1 of family 19h is a Zen 3. */
	assert_refused(AMD_CHIP(0x19, .core_counters = true), 0x5f, "merged pair");
	assert_allowed(AMD_CHIP(0x1a, .core_counters = true), 0x5f, 0x3f);
	assert_refused(AMD_CHIP(0x1a, .core_counters = true), 0x287, "does not exist");
	assert_refused(AMD_CHIP(0x18, .core_counters = true), 0xd0, "does not exist");
}

TEST(family_15h_gives_each_unit_its_counters)
{
	assert_allowed(BULLDOZER, 0x76, 0x07);
	assert_allowed(BULLDOZER, 0xc0, 0x3f);
	assert_allowed(BULLDOZER, 0x1000000c0, 0x38);
	assert_allowed(BULLDOZER, 0x0f00, 0x38);
	assert_allowed(BULLDOZER, 0xf000, 0x38);
	assert_allowed(BULLDOZER, 0x1100, 0x08);
	assert_allowed(BULLDOZER, 0x0204, 0x38);
	assert_allowed(BULLDOZER, 0x0304, 0x08);
	assert_allowed(BULLDOZER, 0x2e, 0x09);
	assert_allowed(BULLDOZER, 0x0131, 0x07);
	assert_allowed(BULLDOZER, 0x100000087, 0x01);
	assert_allowed(BULLDOZER, 0x87, 0x07);
	assert_allowed(BULLDOZER, 0xdc, 0x3f);
	assert_refused(BULLDOZER, 0x0331, "fits none");
	assert_refused(BULLDOZER, 0xa0, "fits none");
	assert_refused(BULLDOZER, 0xe0, "northbridge");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intel_counters_come_from_cpuid),
		cmocka_unit_test(a_missing_or_old_pmu_is_named),
		cmocka_unit_test(each_hybrid_core_has_its_own_counters_and_the_same_lock),
		cmocka_unit_test(extra_registers_are_only_where_cpuid_says),
		cmocka_unit_test(counter_3_is_left_to_transactions),
		cmocka_unit_test(fixed_counters_take_only_their_own_events),
		cmocka_unit_test(intel_events_keep_to_their_counters),
		cmocka_unit_test(what_needs_another_register_is_refused_by_name),
		cmocka_unit_test(events_that_leak_to_the_sibling_are_refused),
		cmocka_unit_test(an_unknown_model_gets_the_latest_limits_and_no_refusal),
		cmocka_unit_test(without_full_writes_only_fixed_counters_follow_a_thread),
		cmocka_unit_test(amd_has_four_six_or_what_it_says),
		cmocka_unit_test(amd_events_have_twelve_bits),
		cmocka_unit_test(family_15h_gives_each_unit_its_counters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
