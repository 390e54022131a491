// SPDX-License-Identifier: GPL-2.0
/* The Apple back end against a model of the registers, called in the order that CPU.c calls it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "apple_model.h"

#include "../../kmod/arm64/apple.c"
#include "../../kmod/assign.c"

#define TEST(name) static void name(void **state)
#define USER UPMU_FILTER_USER
#define KERNEL UPMU_FILTER_KERNEL
#define HOLD(midr, ...) \
	hold(midr, (const u16[]){ __VA_ARGS__ }, sizeof((u16[]){ __VA_ARGS__ }) / sizeof(u16))
/* An event is its number, with its filter above that. */
#define U(event) (USER << 8 | (event))
#define K(event) (KERNEL << 8 | (event))
#define UK(event) (U(event) | K(event))
#define ALL_NINE U(0x02), UK(0x8c), K(0xa3), U(0xcb), U(0xf5), UK(0x8d), U(0x01), K(0xa2), UK(0xdb)

static const struct upmu_pmu_ops *const apple = &upmu_apple;
static const struct upmu_hw_config nothing;
static struct upmu_hw_config config;
static struct upmu_hw hw;
static u64 value[UPMU_MAX_EVENTS];
static u16 named[UPMU_MAX_EVENTS];
static struct model_registers before_take;

/* Takes a CPU on which perf has left things behind, or returns false if the events do not fit. */
static bool hold(u32 midr, const u16 *events, unsigned int count)
{
	u64 allowed[UPMU_MAX_EVENTS] = { 0 };
	u8 nr[UPMU_MAX_EVENTS];

	memset(&model, 0, sizeof(model));
	memset(&hw, 0, sizeof(hw));
	memset(value, 0, sizeof(value));
	model.midr = midr;
	model.now = (struct model_registers){ 1ULL << 21,
					      0x0003000000ff5500,
					      { 0x11223344, 0x55667788 },
					      { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 } };
	assert_null(apple->describe(&hw.pmu));
	config = (struct upmu_hw_config){ .count = count };
	for (unsigned int i = 0; i < count; i++) {
		struct upmu_hw_event encoding;

		named[i] = events[i];
		assert_null(
			apple->encode(&hw.pmu, events[i] & 0xff, events[i] >> 8, true, &encoding));
		allowed[i] = encoding.allowed;
		config.counter[i].select = encoding.select;
	}
	if (!upmu_assign(allowed, count, ~0ULL, hw.pmu.fixed, nr))
		return false;
	for (unsigned int i = 0; i < count; i++) {
		config.counter[i].nr = nr[i];
		config.counter[i].width = hw.pmu.general_width;
		config.direct |= upmu_bit(nr[i]);
	}
	/* Nothing may reach a register before the guard shows that the kernel's driver does. */
	assert_int_equal(model.accesses, 0);
	hw.guard = (struct upmu_counter){ .select = apple->idle_select, .nr = hw.pmu.guard };
	model_perf_starts(hw.guard.nr, hw.guard.select);
	before_take = model.now;
	apple->reserve(&hw);
	return true;
}

static void run(void)
{
	apple->load(&hw, &config, value);
	apple->set_access(&hw, true);
}

/* What a program's MRS gives. */
static u64 user_read(unsigned int i)
{
	assert_true(model.now.pmcr0 & MODEL_ACCESS);
	return model.now.pmc[apple->index(config.counter[i].nr) - 0x100];
}

static void expect_counts(u64 user, u64 kernel)
{
	apple->read(&hw, &config, value);
	for (unsigned int i = 0; i < config.count; i++) {
		u64 times = (named[i] & U(0) ? user : 0) + (named[i] & K(0) ? kernel : 0);

		assert_int_equal(value[i], times * ((named[i] & 0xff) + 1));
		assert_int_equal(user_read(i), value[i] & model_mask());
	}
	assert_true(apple->intact(&hw, &config, false));
}

static void expect_counters(const char *digits)
{
	assert_int_equal(config.count, strlen(digits));
	for (unsigned int i = 0; i < config.count; i++)
		assert_int_equal(apple->index(config.counter[i].nr), 0x100 + digits[i] - '0');
}

TEST(it_is_off_unless_asked_for_on_a_known_core)
{
	assert_non_null(strstr(upmu_apple_refusal(MODEL_M1, true, false), "apple=1"));
	assert_non_null(strstr(upmu_apple_refusal(MODEL_M1, false, true), "virtual machine"));
	assert_false(upmu_is_apple(0x410fd0c0));
	for (u32 part = 0; part < 0x1000; part++) {
		bool m1 = part && part < 0x100 && strchr("\x22\x23\x24\x25\x28\x29", (int)part);
		bool m2 = part && part < 0x100 && strchr("\x32\x33\x34\x35\x38\x39", (int)part);
		struct upmu_pmu_caps pmu = { 0 };

		model.midr = 0x612f0001 | part << 4;
		assert_int_equal(!upmu_apple_refusal(model.midr, true, true), m1 || m2);
		assert_int_equal(!apple->describe(&pmu), m1 || m2);
		assert_int_equal(pmu.general_width, m1 ? 48 : m2 ? 64 : 0);
		assert_int_equal(pmu.type, m1 || m2 ? 0x610f0000 | part << 4 : 0);
	}
}

TEST(every_event_may_use_the_counters_that_linux_gives_it)
{
	struct upmu_hw_event encoding;

	HOLD(MODEL_M1, U(0x02));
	for (unsigned int event = 0; event < 0x100; event++) {
		assert_null(apple->encode(&hw.pmu, event, USER, false, &encoding));
		assert_int_equal(encoding.allowed, model_affinity(event) & ~upmu_bit(hw.guard.nr));
	}
	assert_non_null(apple->encode(&hw.pmu, 0x102, USER, false, &encoding));
	assert_true(model_affinity(apple->idle_select) & upmu_bit(hw.guard.nr));
}

TEST(events_make_room_for_each_other)
{
	assert_true(HOLD(MODEL_M1, U(0x02), U(0x8c), U(0xa3), U(0x8d)));
	expect_counters("0125");
	assert_true(HOLD(MODEL_M1, ALL_NINE));
	expect_counters("012546738");
	assert_true(HOLD(MODEL_M1, U(0x8c), K(0x8c), U(0x02), K(0x02)));
	expect_counters("1702");
	assert_false(HOLD(MODEL_M1, U(0x01), U(0x97)));
	assert_false(HOLD(MODEL_M1, U(0x8d), U(0x8e), U(0x8f), U(0xcb)));
	assert_false(HOLD(MODEL_M1, ALL_NINE, U(0xa1)));
}

TEST(each_counter_counts_its_event_in_its_modes)
{
	for (int m2 = 0; m2 < 2; m2++) {
		HOLD(m2 ? MODEL_M2 : MODEL_M1, ALL_NINE);
		run();
		expect_counts(0, 0);
		model_work(false, 1000);
		model_work(true, 7);
		expect_counts(1000, 7);
		/* The guard neither counts nor was written, and only it may interrupt. */
		assert_int_equal(model.now.pmc[9], before_take.pmc[9]);
		assert_int_equal(model.now.pmcr0, before_take.pmcr0 | 0x1000000ff | MODEL_ACCESS);
	}
}

TEST(counts_go_on_after_idle)
{
	HOLD(MODEL_M1, ALL_NINE);
	run();
	for (u64 round = 1; round <= 6; round++) {
		model_work(false, 100);
		model_work(true, 3);
		/* perf's notifier runs first, both ways. Every third attempt to sleep fails. */
		model_perf_stops(hw.guard.nr);
		apple->unload(&hw, &config, value);
		if (round % 3)
			model_perf_resets(round % 3 == 1);
		model_perf_starts(hw.guard.nr, hw.guard.select);
		run();
		expect_counts(100 * round, 3 * round);
	}
	apple->set_access(&hw, false);
	assert_false(model.now.pmcr0 & MODEL_ACCESS);
}

TEST(counts_are_right_across_wraps)
{
	for (int m2 = 0; m2 < 2; m2++) {
		HOLD(m2 ? MODEL_M2 : MODEL_M1, U(0x02), U(0x8c), U(0xa3));
		run();
		for (u64 round = 1; round <= 20; round++) {
			model_work(false, 1ULL << 39);
			apple->unload(&hw, &config, value);
			run();
			expect_counts(round << 39, 0);
		}
		assert_true(value[2] > 3ULL << 48);
	}
}

TEST(between_the_members_of_a_lease_nothing_counts_or_can_be_read)
{
	HOLD(MODEL_M2, U(0x02), U(0x8d));
	run();
	model_work(false, 50);
	apple->unload(&hw, &config, value);
	apple->set_access(&hw, false);
	model_work(false, 1000);
	assert_false(model.now.pmcr0 & MODEL_ACCESS);
	for (int nr = 0; nr < 9; nr++)
		assert_int_equal(model.now.pmc[nr], 0);
	assert_true(apple->intact(&hw, &nothing, false));
	run();
	model_work(false, 5);
	expect_counts(55, 0);
}

TEST(release_leaves_every_register_as_it_was)
{
	HOLD(MODEL_M1, ALL_NINE);
	run();
	model_work(false, 10);
	apple->unload(&hw, &config, value);
	apple->release(&hw);
	apple->set_access(&hw, false);
	assert_memory_equal(&model.now, &before_take, sizeof(before_take));

	/* Access that something else had opened stays open. */
	model.now.pmcr0 |= MODEL_ACCESS;
	apple->set_access(&hw, true);
	apple->set_access(&hw, true);
	apple->set_access(&hw, false);
	assert_true(model.now.pmcr0 & MODEL_ACCESS);
}

TEST(any_change_to_a_running_counter_is_seen)
{
	/* Counters 0 and 5 run, and the guard on 9. */
	const u64 watched[] = { 0x3000210ff, 0x212100, 0xff000000, 0 };
	u64 *const regs[] = { &model.now.pmcr0, &model.now.pmcr1, &model.now.pmesr[0],
			      &model.now.pmesr[1] };

	HOLD(MODEL_M1, U(0x02), U(0x8d));
	run();
	for (int reg = 0; reg < 4; reg++) {
		for (unsigned int bit = 0; bit < 64; bit++) {
			*regs[reg] ^= upmu_bit(bit);
			assert_int_equal(apple->intact(&hw, &config, false),
					 !(watched[reg] & upmu_bit(bit)));
			*regs[reg] ^= upmu_bit(bit);
		}
	}
}

TEST(after_a_takeover_the_winner_keeps_its_counters)
{
	HOLD(MODEL_M1, U(0x02), U(0x8c), U(0x8d));
	run();
	model_work(false, 10);
	model_perf_starts(0, 0x102);
	assert_false(apple->intact(&hw, &config, false));
	apple->abandon(&hw, &config, config.direct);
	model_work(false, 10);
	assert_int_equal(model.now.pmc[0], (1ULL << 46) + 1 + 30);
	assert_int_equal(model.now.pmc[1], 0);
	assert_int_equal(model.now.pmc[5], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_is_off_unless_asked_for_on_a_known_core),
		cmocka_unit_test(every_event_may_use_the_counters_that_linux_gives_it),
		cmocka_unit_test(events_make_room_for_each_other),
		cmocka_unit_test(each_counter_counts_its_event_in_its_modes),
		cmocka_unit_test(counts_go_on_after_idle),
		cmocka_unit_test(counts_are_right_across_wraps),
		cmocka_unit_test(between_the_members_of_a_lease_nothing_counts_or_can_be_read),
		cmocka_unit_test(release_leaves_every_register_as_it_was),
		cmocka_unit_test(any_change_to_a_running_counter_is_seen),
		cmocka_unit_test(after_a_takeover_the_winner_keeps_its_counters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
