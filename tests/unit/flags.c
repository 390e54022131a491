// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/flags.h"

static const struct upmu_snapshot start = {
	.cpu = 1,
	.slot.state = { .layout = 3, .generation = 5, .switches = 7, .crossings = 9 },
};

static void a_lease_minds_core_types_but_not_switches(void **state)
{
	struct upmu_snapshot stop = start;

	(void)state;
	stop.cpu++;
	stop.slot.state.switches++;
	assert_int_equal(upmu_flags_lease(&start, &stop), 0);
	stop.flags = UPMU_F_NOT_COUNTING;
	assert_int_equal(upmu_flags_lease(&start, &stop), UPMU_F_NOT_COUNTING);
	/* The other type's layout is why the counters were not read. */
	stop.slot.state.layout++;
	stop.slot.state.crossings++;
	assert_int_equal(upmu_flags_lease(&start, &stop), UPMU_F_CORE_TYPE);

	stop = start;
	stop.slot.state.crossings += 2;
	assert_int_equal(upmu_flags_lease(&start, &stop), UPMU_F_CORE_TYPE);
	stop = start;
	stop.slot.state.generation++;
	assert_int_equal(upmu_flags_lease(&start, &stop), UPMU_F_REPROGRAMMED);
	stop.slot.state.layout = 0;
	assert_int_equal(upmu_flags_lease(&start, &stop), UPMU_F_NOT_COUNTING);
}

static void per_core_counts_mind_every_change(void **state)
{
	struct upmu_snapshot stop = start;

	(void)state;
	assert_int_equal(upmu_flags_machine(&start, &stop, true), 0);
	stop.slot.state.switches++;
	assert_int_equal(upmu_flags_machine(&start, &stop, true), UPMU_F_PREEMPTED);
	stop.flags = UPMU_F_NOT_COUNTING;
	assert_int_equal(upmu_flags_machine(&start, &stop, true),
			 UPMU_F_PREEMPTED | UPMU_F_NOT_COUNTING);

	stop = start;
	stop.slot.state.generation++;
	assert_int_equal(upmu_flags_machine(&start, &stop, true), UPMU_F_REPROGRAMMED);
	stop.cpu++;
	assert_int_equal(upmu_flags_machine(&start, &stop, true), UPMU_F_MIGRATED);
	assert_int_equal(upmu_flags_machine(&start, &stop, false),
			 UPMU_F_MIGRATED | UPMU_F_CORE_TYPE);
}

static void perf_minds_any_time_off_the_counters(void **state)
{
	const struct upmu_snapshot first = { .perf = { .enabled = 100, .running = 60 } };
	struct upmu_snapshot stop = { .cpu = 1, .perf = { .enabled = 900, .running = 860 } };
	struct upmu_cpus big = { 0 };

	(void)state;
	upmu_cpus_add(&big, 1);
	assert_int_equal(upmu_flags_perf(&first, &stop, NULL), 0);
	assert_int_equal(upmu_flags_perf(&first, &stop, &big), 0);
	stop.perf.running--;
	assert_int_equal(upmu_flags_perf(&first, &stop, NULL), UPMU_F_MULTIPLEXED);
	assert_int_equal(upmu_flags_perf(&first, &stop, &big),
			 UPMU_F_CORE_TYPE | UPMU_F_MULTIPLEXED);

	/* The mapped page's times stand still while the group is off. */
	stop = (struct upmu_snapshot){ .cpu = 2, .flags = UPMU_F_MULTIPLEXED, .perf = first.perf };
	assert_int_equal(upmu_flags_perf(&first, &stop, NULL), UPMU_F_MULTIPLEXED);
	assert_int_equal(upmu_flags_perf(&first, &stop, &big), UPMU_F_CORE_TYPE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lease_minds_core_types_but_not_switches),
		cmocka_unit_test(per_core_counts_mind_every_change),
		cmocka_unit_test(perf_minds_any_time_off_the_counters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
