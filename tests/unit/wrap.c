// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <upmu.h>

#include "lib/wrap.h"

#define LAP 1000
#define MASK32 UINT64_C(0xffffffff)

static const unsigned int widths[] = { 32, 48, 64 };

static uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return *state ^ *state >> 29;
}

static void deltas_cross_the_sign_bit_and_the_wrap(void **state)
{
	struct upmu_head head = { 0 };
	const struct upmu *u = (const void *)&head;

	(void)state;
	assert_int_equal(upmu_delta(u, 0, 1, 2), UPMU_INVALID);
	for (size_t w = 0; w < 3; w++) {
		uint64_t mask = upmu_wrap_mask(widths[w]), sign = mask / 2 + 1;

		assert_int_equal(__builtin_popcountll(mask), widths[w]);
		head.mask[0] = mask;
		assert_int_equal(upmu_delta(u, 0, sign - 3, sign + 4), 7);
		assert_int_equal(upmu_delta(u, 0, mask - 2, 4), 7);
		assert_int_equal(upmu_delta(u, 0, 5, 4), mask);
		/* Bits above the width may hold anything. */
		assert_int_equal(upmu_delta(u, 0, UINT64_MAX - 2, 4), 7);
	}
}

static void perf_counts_cross_the_wrap(void **state)
{
	(void)state;
	for (size_t w = 0; w < 3; w++) {
		uint64_t mask = upmu_wrap_mask(widths[w]);
		int64_t period = (int64_t)(mask >> 2);

		assert_int_equal(upmu_wrap_perf_count(period, -period & mask, widths[w]), 0);
		assert_int_equal(upmu_wrap_perf_count(period, mask, widths[w]), period - 1);
		assert_int_equal(upmu_wrap_perf_count(period, 9, widths[w]), period + 9);
	}
}

static void overhead_never_wraps_a_count(void **state)
{
	(void)state;
	assert_int_equal(upmu_wrap_less(40, 41), 0);
	assert_int_equal(upmu_wrap_less(41, 41), 0);
	assert_int_equal(upmu_wrap_less(UINT64_MAX - 1, 41), UINT64_MAX - 42);
}

static void a_lap_takes_milliseconds_hours_or_for_ever(void **state)
{
	(void)state;
	assert_int_equal(upmu_wrap_ticks(32, UPMU_MAX_EVENT_RATE, 1000), 31);
	assert_int_equal(upmu_wrap_ticks(48, UPMU_MAX_EVENT_RATE, 1) / 60, 34);
	assert_int_equal(upmu_wrap_ticks(48, UPMU_MAX_CYCLE_RATE, 1) / 3600, 9);
	assert_int_equal(upmu_wrap_ticks(64, UPMU_MAX_EVENT_RATE, 1), UINT64_MAX);
}

static void three_wraps_add_up(void **state)
{
	(void)state;
	for (size_t w = 0; w < 2; w++) {
		uint64_t mask = upmu_wrap_mask(widths[w]), lap = mask + 1, total;
		struct upmu_wrap_reading start = { .raw = mask - 9,
						   .base = 5 * lap + 7,
						   .age = LAP };
		struct upmu_wrap_reading after = { .raw = 100, .base = 9 * lap + 20 };

		/* The last wrap came after the stop, or before it. */
		assert_true(upmu_wrap_total(&start, mask - 4, &after, mask, LAP, &total));
		assert_int_equal(total, 3 * lap + 5);
		assert_true(upmu_wrap_total(&start, 2, &after, mask, LAP, &total));
		assert_int_equal(total, 3 * lap + 12);
	}
}

static void a_late_interrupt_at_the_start_is_not_guessed_at(void **state)
{
	/* Either 50 events have passed since base, or 2^32 + 50. */
	struct upmu_wrap_reading start = { .raw = 60, .base = 10, .age = LAP };
	struct upmu_wrap_reading wrapped = { .raw = 500, .base = MASK32 + 71 };
	struct upmu_wrap_reading still = { .raw = 500, .base = 10, .age = 2 * LAP };
	uint64_t total;

	(void)state;
	assert_false(upmu_wrap_total(&start, 400, &wrapped, MASK32, LAP, &total));
	/* No wrap was ever recorded, so none was pending. */
	assert_true(upmu_wrap_total(&start, 400, &still, MASK32, LAP, &total));
	assert_int_equal(total, 340);
	/* Nor can one be, so soon after base was taken. */
	start.age = LAP - 1;
	assert_true(upmu_wrap_total(&start, 400, &wrapped, MASK32, LAP, &total));
	assert_int_equal(total, MASK32 + 341);
}

/* A counter at full speed, whose base is taken a little after each wrap. */
static struct upmu_wrap_reading model(uint64_t count, uint64_t lag, uint64_t earlier_lag)
{
	uint64_t base = (count & ~MASK32) + lag;

	if (base > count)
		base = (count & ~MASK32) - (MASK32 + 1) + earlier_lag;
	return (struct upmu_wrap_reading){ count & MASK32, base, (count - base) / (MASK32 / LAP) };
}

static void totals_are_right_or_refused(void **state)
{
	uint64_t seed = 1, total;
	int refused = 0;

	(void)state;
	for (int round = 0; round < 100000; round++) {
		uint64_t near = round % 2 ? MASK32 : 4095, lag = next_random(&seed) % 4096;
		uint64_t first = (UINT64_C(7) << 32) + (next_random(&seed) & near);
		uint64_t last = first + 4096 + next_random(&seed) % (4 * MASK32);
		struct upmu_wrap_reading start = model(first, lag, next_random(&seed) % 4096);
		struct upmu_wrap_reading after = model(last + next_random(&seed) % 100000, 0, 0);

		if (upmu_wrap_total(&start, last & MASK32, &after, MASK32, LAP, &total))
			assert_int_equal(total, last - first);
		else
			refused++;
	}
	assert_in_range(refused, 1, 15000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(deltas_cross_the_sign_bit_and_the_wrap),
		cmocka_unit_test(perf_counts_cross_the_wrap),
		cmocka_unit_test(overhead_never_wraps_a_count),
		cmocka_unit_test(a_lap_takes_milliseconds_hours_or_for_ever),
		cmocka_unit_test(three_wraps_add_up),
		cmocka_unit_test(a_late_interrupt_at_the_start_is_not_guessed_at),
		cmocka_unit_test(totals_are_right_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
