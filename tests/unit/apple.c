// SPDX-License-Identifier: GPL-2.0
/*
 * What the Apple back end knows of cores and events. The lab's machine 'apple' tests what it does to
 * the registers, but is only one model and counts few events.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "kernel.h"

static u32 fake_midr;

/* Nothing may reach a register before a guard shows that the kernel's driver does. */
static u64 touch_register(u64 value)
{
	fail_msg("a register was touched");
	return value;
}

#define read_cpuid_id() fake_midr
#define read_sysreg_s(name) touch_register(0)
#define write_sysreg_s(value, name) touch_register(value)
#define isb() touch_register(0)

#include "../../kmod/arm64/apple.c"

#define TEST(name) static void name(void **state)
#define M1_FIRESTORM 0x611f0231

/* The counters that can count an event, from the table in Linux's apple_m1_cpu_pmu.c. */
static u64 linux_affinity(unsigned int event)
{
	const char *only_7 = "\x01\x96\x97\x9a\x9b\x9f";
	const char *only_5_6_7 =
		"\x8d\x8e\x8f\x90\x93\x94\x95\x98\x99\x9c\xbf\xc0\xc1\xc4\xc5\xc6\xc8\xca\xcb";
	const char *only_2_4_6 = "\xf5\xf6\xf7\xfd";

	if (event == 0x02)
		return 0x3fd;
	if (event == 0x8c)
		return 0x082;
	if (event == 0xf8)
		return 0x0fc;
	if (event && strchr(only_7, (int)event))
		return 0x080;
	if (event && strchr(only_5_6_7, (int)event))
		return 0x0e0;
	return event && strchr(only_2_4_6, (int)event) ? 0x054 : 0x3fc;
}

TEST(it_is_off_unless_asked_for_on_a_known_core)
{
	assert_non_null(strstr(upmu_apple_refusal(M1_FIRESTORM, true, false), "apple=1"));
	assert_non_null(strstr(upmu_apple_refusal(M1_FIRESTORM, false, true), "virtual machine"));
	assert_false(upmu_is_apple(0x410fd0c0));
	for (u32 part = 0; part < 0x1000; part++) {
		bool m1 = part && part < 0x100 && strchr("\x22\x23\x24\x25\x28\x29", (int)part);
		bool m2 = part && part < 0x100 && strchr("\x32\x33\x34\x35\x38\x39", (int)part);
		struct upmu_pmu_caps pmu = { 0 };

		fake_midr = 0x612f0001 | part << 4;
		assert_int_equal(!upmu_apple_refusal(fake_midr, true, true), m1 || m2);
		assert_int_equal(!upmu_apple.describe(&pmu), m1 || m2);
		if (!m1 && !m2)
			continue;
		assert_int_equal(pmu.general_width, m1 ? 48 : 64);
		assert_int_equal(pmu.type, 0x610f0000 | part << 4);
	}
}

TEST(every_event_may_use_the_counters_that_linux_gives_it)
{
	struct upmu_pmu_caps pmu = { 0 };
	struct upmu_hw_event encoding;

	fake_midr = M1_FIRESTORM;
	assert_null(upmu_apple.describe(&pmu));
	for (unsigned int event = 0; event < 0x100; event++) {
		assert_null(upmu_apple.encode(&pmu, event, UPMU_FILTER_USER, false, &encoding));
		assert_int_equal(encoding.allowed, linux_affinity(event) & ~upmu_bit(pmu.guard));
	}
	assert_non_null(upmu_apple.encode(&pmu, 0x102, UPMU_FILTER_USER, false, &encoding));
	assert_true(linux_affinity(upmu_apple.idle_select) & upmu_bit(pmu.guard));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_is_off_unless_asked_for_on_a_known_core),
		cmocka_unit_test(every_event_may_use_the_counters_that_linux_gives_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
