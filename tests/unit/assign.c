// SPDX-License-Identifier: GPL-2.0
/* The module's choice of counters, against a search of every assignment. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel.h"

#include "../../kmod/assign.c"

#define FIXED (1ULL << 32)

/* The first assignment in the order of preference: the fixed counter, then the lowest. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool search(const u64 *allowed, unsigned int count, u64 usable, u8 *counter)
{
	static const u8 preference[] = { 32, 0, 1, 2 };

	for (size_t i = 0; count && i < sizeof(preference); i++) {
		*counter = preference[i];
		if (*allowed & usable & upmu_bit(*counter) &&
		    search(allowed + 1, count - 1, usable & ~upmu_bit(*counter), counter + 1))
			return true;
	}
	return !count;
}

static void compare(const u64 *allowed, unsigned int count, u64 usable)
{
	u8 expected[4], got[4];
	bool possible = search(allowed, count, usable, expected);
	u64 counters, reachable = 0;
	u32 conflict = upmu_assign_conflict(allowed, count, usable, &counters);

	assert_int_equal(upmu_assign(allowed, count, usable, FIXED, got), possible);
	assert_int_equal(!conflict, possible);
	if (possible) {
		assert_memory_equal(got, expected, count);
		return;
	}
	upmu_for_each_counter(i, conflict)
		reachable |= allowed[i] & usable;
	assert_int_equal(counters, reachable);
	assert_int_equal(__builtin_popcount(conflict), __builtin_popcountll(counters) + 1);
}

static void every_case_of_four_events_on_four_counters(void **state)
{
	for (unsigned int sets = 0; sets < 0x10000; sets++) {
		u64 allowed[4];

		for (unsigned int i = 0; i < 4; i++)
			allowed[i] = (sets >> 4 * i & 7) | (sets >> 4 * i & 8 ? FIXED : 0);
		compare(allowed, 4, ~0ULL);
		compare(allowed, 3, ~upmu_bit(2));
	}
}

static void the_largest_request_is_placed(void **state)
{
	u64 allowed[UPMU_MAX_EVENTS], counters;
	u8 nr[UPMU_MAX_EVENTS];

	/* Each must leave all lower counters to those after it. */
	for (unsigned int i = 0; i < UPMU_MAX_EVENTS; i++)
		allowed[i] = upmu_width_mask(UPMU_MAX_EVENTS - i);
	assert_true(upmu_assign(allowed, UPMU_MAX_EVENTS, ~0ULL, 0, nr));
	for (unsigned int i = 0; i < UPMU_MAX_EVENTS; i++)
		assert_int_equal(nr[i], UPMU_MAX_EVENTS - 1 - i);
	assert_false(upmu_assign(allowed, UPMU_MAX_EVENTS, ~upmu_bit(31), 0, nr));
	assert_int_equal(upmu_assign_conflict(allowed, UPMU_MAX_EVENTS, ~upmu_bit(31), &counters),
			 UINT32_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_case_of_four_events_on_four_counters),
		cmocka_unit_test(the_largest_request_is_placed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
