// SPDX-License-Identifier: MIT
/* The arithmetic of the harness and of "upmu compare". */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "bench/exact.h"
#include "bench/marks.h"
#include "bench/overhead.h"
#include "bench/warnings.h"
#include "util/format.h"
#include "util/text.h"

#define TRIALS 1000
#define MACHINE "tests/harness/machine"

#define assert_near(value, expected) \
	assert_true(fabs((value) - (expected)) <= 1e-4 * fabs((double)(expected)))

static unsigned short seed[3] = { 1, 2, 3 };

/* Mostly small, and now and then huge, as the time of a process is. */
static double noise(void)
{
	return -log(1 - erand48(seed)) * (erand48(seed) < 0.1 ? 20 : 1);
}

static void bounds_match_the_tables(void **state)
{
	(void)state;
	assert_near(upmu_stats_normal_bound(0.05), 1.95996);
	assert_near(upmu_stats_student_bound(0.05, 1), 12.7062);
	assert_near(upmu_stats_student_bound(0.05, 2), 4.30265);
	assert_near(upmu_stats_student_bound(0.01, 7), 3.49948);
	assert_near(upmu_stats_student_bound(0.001, 30), 3.64596);
}

static void the_median_interval_counts_only_groups(void **state)
{
	struct upmu_interval m;
	double values[100];

	(void)state;
	for (int i = 0; i < 100; i++)
		values[i] = i + 1;
	m = upmu_stats_median_interval(values, 100, 100);
	assert_true(m.center == 50.5 && round(m.low) == 40 && round(m.high) == 61);
	m = upmu_stats_median_interval(values, 100, 6);
	assert_true(m.low == 1 && m.high == 100);
	assert_true(isnan(upmu_stats_median_interval(values, 100, 5).low));
	assert_true(isnan(upmu_stats_median_interval(values, 0, 0).center));
}

static void the_paired_interval_misses_as_often_as_it_says(void **state)
{
	int misses = 0;

	(void)state;
	for (int trial = 0; trial < TRIALS; trial++) {
		struct upmu_interval shift;
		double differences[30];

		for (int i = 0; i < 30; i++)
			differences[i] = 3 + noise() - noise();
		shift = upmu_stats_paired(differences, 30, 0.05);
		misses += !(shift.low <= 3 && 3 <= shift.high);
	}
	assert_in_range(misses, TRIALS * 3 / 100, TRIALS * 6 / 100);
}

static void the_unpaired_interval_is_welchs(void **state)
{
	static const double a[] = { 1, 2, 3 }, b[] = { 5, 6, 7 };
	struct upmu_interval shift = upmu_stats_unpaired(a, 3, b, 3, 0.05);

	(void)state;
	assert_near(shift.center, 4);
	assert_near(shift.high, 4 + 2.77645 * sqrt(2.0 / 3));
	assert_near(upmu_stats_unpaired(a, 3, b, 1, 0.05).high, 3 + 4.30265 * sqrt(4.0 / 3));
	assert_true(isnan(upmu_stats_unpaired(a, 1, b, 1, 0.05).low));
}

/* Twenty turns of one point, of which the first bad ones are copies of the model. */
static struct upmu_summary summarize(int bad, struct upmu_point model)
{
	struct upmu_point point[20];
	struct upmu_summary summary = { 0 };

	for (int i = 0; i < 20; i++) {
		point[i] = i < bad ? model : (struct upmu_point){ .value = 10, .probe_ticks = 100 };
		point[i].probe_ticks += i / 4.0;
		point[i].turn = i;
	}
	upmu_series_summarize(&(struct upmu_series){ .point = point, .count = 20 }, 100, &summary);
	free(summary.sorted);
	return summary;
}

static void disturbed_points_are_dropped_and_counted(void **state)
{
	const struct upmu_point preempted = { .value = 99, .flags = UPMU_F_PREEMPTED };
	struct upmu_summary s = summarize(15, preempted);

	(void)state;
	assert_true(s.median.center == 10 && s.used == 5 && s.dropped == 15 && !s.disturbed &&
		    s.exact);
	assert_false(summarize(2, (struct upmu_point){ .value = 50, .probe_ticks = 100 }).exact);
	assert_true(summarize(2, (struct upmu_point){ .value = 10.001, .probe_ticks = 100 }).exact);
	s = summarize(19, preempted);
	assert_true(s.median.center == 99 && s.disturbed && s.flags == UPMU_F_PREEMPTED &&
		    !s.exact);
	s = summarize(20, (struct upmu_point){ .value = NAN, .flags = UPMU_F_MULTIPLEXED });
	assert_true(isnan(s.median.center) && !s.used && !s.exact);
}

static void points_from_a_slowed_core_go_but_slow_points_stay(void **state)
{
	const struct upmu_point slowed = { .value = 15, .probe_ticks = 170 };
	struct upmu_summary s = summarize(12, slowed);

	(void)state;
	assert_true(s.median.center == 10 && s.dropped == 12 && s.flags == POINT_SLOWED);
	assert_int_equal(summarize(20, slowed).turns, 6);
	s = summarize(12, (struct upmu_point){ .value = 15, .probe_ticks = 100 });
	assert_true(s.median.center == 15 && !s.dropped);
}

static void a_series_is_slowed_until_six_turns_were_calm(void **state)
{
	struct upmu_point point[14];
	struct upmu_series series = { .point = point, .count = 14 };

	(void)state;
	for (int i = 0; i < 14; i++)
		point[i] = (struct upmu_point){ .probe_ticks = i < 4 ? 170 : 105, .turn = i / 2 };
	assert_true(upmu_series_is_slowed(&series, 100));
	point[0].probe_ticks = 105;
	assert_false(upmu_series_is_slowed(&series, 100));
	assert_true(upmu_series_is_slowed(&series, 80));
	point[0].flags = UPMU_F_PREEMPTED;
	assert_true(upmu_series_is_slowed(&series, 100));
}

static void overhead_comes_off_by_sample_iteration_and_pause(void **state)
{
	struct upmu_overhead overhead = { .fixed = { 20, 300, 0, 50 },
					  .iteration = { 0, 0, 0, 2 },
					  .pause = { 10, 300, 0, 40 } };
	struct upmu_reading reading = { .total = { 1060, 2400, 0, 50 + 4 * (2 + 40 + 7) },
					.iterations = 4,
					.sections = 5 };
	struct upmu_reading switched = reading;

	(void)state;
	upmu_overhead_remove(&overhead, &reading);
	assert_near(reading.total[METRIC_EVENTS], 28);
	assert_near(reading.total[METRIC_WALL], 1000);
	assert_near(reading.total[METRIC_CPU], 1000);
	switched.switched = true;
	upmu_overhead_remove(&overhead, &switched);
	assert_near(switched.total[METRIC_CPU], 900);
}

static void an_entry_cost_is_taken_only_when_it_explains_every_total(void **state)
{
	(void)state;
	assert_true(upmu_exact_entry(1024 * 7 + 3, 0, 1024, (double[]){ 10, 17, 24 }) == 3);
	assert_true(upmu_exact_entry(10, 0, 1, (double[]){ 10, 17, 24 }) == 3);
	assert_true(isnan(upmu_exact_entry(1024 * 7 + 3, 0, 1024, (double[]){ 7, 14, 21 })));
	assert_true(isnan(upmu_exact_entry(10, 0, 1, (double[]){ 10, 23, 33 })));
	assert_true(isnan(upmu_exact_entry(507, 0, 1, (double[]){ 507, 514, 521 })));
}

static void interrupts_come_off_a_count_but_a_change_does_not(void **state)
{
	struct upmu_point point[8];
	struct upmu_series series = { .point = point, .count = 8 };
	struct upmu_summary s = { 0 };

	(void)state;
	assert_true(upmu_exact_entry(64 * 7 + 3 + 2, 5, 64, (double[]){ 10, 17, 24 }) == 3);
	assert_true(isnan(upmu_exact_entry(64 * 7 + 3 + 6, 5, 64, (double[]){ 10, 17, 24 })));
	assert_true(isnan(upmu_exact_entry(64 * 7 + 3 - 1, 5, 64, (double[]){ 10, 17, 24 })));
	for (int i = 0; i < 8; i++)
		point[i] = (struct upmu_point){ .value = (64 * 7 + 3 + 1 + i % 3) / 64.0 };
	upmu_exact_level(&series, 64, 3, 64 * 7, 5);
	upmu_series_summarize(&series, 0, &s);
	assert_true(s.exact && s.median.center == 7 && s.mean == 7);
	point[2].value = point[4].value = point[6].value = 8;
	upmu_exact_level(&series, 64, 0, 64 * 7, 5);
	upmu_series_summarize(&series, 0, &s);
	assert_true(!s.exact && point[2].value == 8);
	free(s.sorted);
}

/* A hundred samples of 1000 iterations at 250 ns, of which every tenth is a copy of the model. */
static bool finds_rare_cost(struct upmu_point model, double long_value, double *mean)
{
	struct upmu_point point[100];
	struct upmu_series series[2];
	struct upmu_summary summary[2] = { 0 };
	struct upmu_bench b = { .batch = 1000, .series = series, .summary = summary };

	for (uint32_t i = 0; i < 100; i++) {
		point[i] = i % 10 ? (struct upmu_point){ .value = 250, .alone = 250 } : model;
		point[i].turn = i;
	}
	for (int m = METRIC_WALL; m <= METRIC_CPU; m++) {
		series[m] = (struct upmu_series){ .point = point,
						  .count = 100,
						  .holds_rare = true,
						  .long_sum = long_value * 100,
						  .long_weight = long_value ? 100 : 0 };
		upmu_series_summarize(&series[m], 0, &summary[m]);
		free(summary[m].sorted);
	}
	*mean = summary[METRIC_WALL].mean;
	return upmu_has_rare_cost(&b);
}

static void the_mean_holds_a_rare_cost_and_no_disturbance(void **state)
{
	const struct upmu_point usual = { .value = 250, .alone = 250 };
	const struct upmu_point flush = { .value = 9000, .alone = 5250, .flags = UPMU_F_PREEMPTED };
	const struct upmu_point preempted = { .value = 9000,
					      .alone = 260,
					      .flags = UPMU_F_PREEMPTED };
	const struct upmu_point slowed = { .value = 500, .alone = 500, .probe_ticks = 100 };
	double mean;

	(void)state;
	assert_true(finds_rare_cost(flush, 0, &mean) && mean == 750);
	assert_true(!finds_rare_cost(preempted, 0, &mean) && mean == 250);
	assert_true(!finds_rare_cost(slowed, 0, &mean) && mean == 250);
	assert_true(finds_rare_cost(usual, 900, &mean) && mean == 900);
	assert_true(finds_rare_cost(flush, 250, &mean) && mean == 500);
	assert_true(!finds_rare_cost(usual, 280, &mean) && mean == 280);
}

static void wall_time_is_partial_only_if_the_loop_did_not_wait(void **state)
{
	struct upmu_run *run = upmu_xcalloc(1, sizeof(*run));
	struct upmu_series series[2] = { 0 };
	struct upmu_summary summary[2] = { 0 };
	struct upmu_bench b = { .run = run,
				.series = series,
				.summary = summary,
				.marks = 1U << MARKED_ELSEWHERE,
				.split = { .elsewhere_ns = 100, .unawaited_ns = 5 } };

	(void)state;
	assert_int_equal(upmu_marks_of_metric(&b, METRIC_CPU), b.marks);
	assert_int_equal(upmu_marks_of_metric(&b, METRIC_WALL), 0);
	b.split.unawaited_ns = 90;
	assert_int_equal(upmu_marks_of_metric(&b, METRIC_WALL), b.marks);
	free(run);
}

static void a_machine_that_scales_its_frequency_gets_a_warning(void **state)
{
	struct upmu_run *run = upmu_xcalloc(1, sizeof(*run));
	cpu_set_t allowed = { 0 };

	(void)state;
	upmu_cpuinfo_describe(&run->machine, MACHINE, 1);
	assert_string_equal(run->machine.model, "implementer 0x41, part 0xd08");
	assert_int_equal(run->machine.cache[0].size, 32768);
	upmu_warnings_collect(run);
	assert_int_equal(run->warnings, 1);
	assert_non_null(strstr(run->warning[0].message, "scaling is on (governor ondemand)"));
	CPU_SET(0, &allowed);
	assert_int_equal(upmu_cpuinfo_best_cpu(MACHINE, &allowed, 0), 0);
	CPU_SET(1, &allowed);
	assert_int_equal(upmu_cpuinfo_best_cpu(MACHINE, &allowed, 0), 1);
	free(run);
}

/* The one warning, or "", for an interval of that half-width and a core that slowed by that much. */
static const char *warning_for(double error, double slowing)
{
	struct upmu_run *run = upmu_xcalloc(1, sizeof(*run));
	struct upmu_bench *b = upmu_xcalloc(1, sizeof(*b));
	struct upmu_summary summary[METRIC_EVENTS] = { 0 };
	struct upmu_series series[METRIC_EVENTS] = { 0 };
	struct upmu_point speed[10];
	const char *code = "";

	for (uint32_t i = 0; i < 10; i++)
		speed[i] = (struct upmu_point){ .value = i < 5 ? 1 : 1 + slowing, .turn = i };
	run->speed = (struct upmu_series){ .point = speed, .count = 10 };
	run->bench = b;
	run->benches = 1;
	b->run = run;
	b->summary = summary;
	b->series = series;
	b->summary[METRIC_WALL].median =
		(struct upmu_interval){ .low = 1 - error, .center = 1, .high = 1 + error };
	upmu_warnings_collect(run);
	assert_in_range(run->warnings, 0, 1);
	if (run->warnings)
		code = run->warning[0].code;
	free(run);
	free(b);
	return code;
}

static void wide_intervals_and_a_changing_speed_get_warnings(void **state)
{
	(void)state;
	assert_string_equal(warning_for(0.04, 0.04), "");
	assert_string_equal(warning_for(0.06, 0), "unstable");
	assert_string_equal(warning_for(0, 0.06), "speed-changed");
}

static void numbers_keep_their_meaning(void **state)
{
	(void)state;
	assert_string_equal(upmu_format_time(1234.56, -1).text, "1.235 us");
	assert_string_equal(upmu_format_time(1.5, UPMU_S).text, "0.00000000150 s");
	assert_string_equal(upmu_format_count(7).text, "7");
	assert_string_equal(upmu_format_count(7.001).text, "7.00");
	assert_string_equal(upmu_format_count(0.00042).text, "0.00042");
	assert_string_equal(upmu_format_rate(2.5e9, "B").text, "2.50 GB/s");
}

static void only_valid_utf8_survives(void **state)
{
	/* An overlong slash, a surrogate, an emoji, and a character cut short. */
	char *text = upmu_text_utf8("\xc0\xaf|\xed\xa0\x80|\xf0\x9f\x98\x80|\xe2\x82");

	(void)state;
	assert_string_equal(text, "\ufffd\ufffd|\ufffd\ufffd\ufffd|\U0001f600|\ufffd\ufffd");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bounds_match_the_tables),
		cmocka_unit_test(the_median_interval_counts_only_groups),
		cmocka_unit_test(the_paired_interval_misses_as_often_as_it_says),
		cmocka_unit_test(the_unpaired_interval_is_welchs),
		cmocka_unit_test(disturbed_points_are_dropped_and_counted),
		cmocka_unit_test(points_from_a_slowed_core_go_but_slow_points_stay),
		cmocka_unit_test(a_series_is_slowed_until_six_turns_were_calm),
		cmocka_unit_test(overhead_comes_off_by_sample_iteration_and_pause),
		cmocka_unit_test(an_entry_cost_is_taken_only_when_it_explains_every_total),
		cmocka_unit_test(interrupts_come_off_a_count_but_a_change_does_not),
		cmocka_unit_test(the_mean_holds_a_rare_cost_and_no_disturbance),
		cmocka_unit_test(wall_time_is_partial_only_if_the_loop_did_not_wait),
		cmocka_unit_test(a_machine_that_scales_its_frequency_gets_a_warning),
		cmocka_unit_test(wide_intervals_and_a_changing_speed_get_warnings),
		cmocka_unit_test(numbers_keep_their_meaning),
		cmocka_unit_test(only_valid_utf8_survives),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
