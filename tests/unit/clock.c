// SPDX-License-Identifier: MIT
/* Readings are bracketed by the kernel's clock, so no check depends on how fast the machine is. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include <upmu.h>

#define PROMISE 0.001

static double raw_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void expect_between(double value, double low, double high)
{
	if (!(value >= low * (1 - PROMISE) && value <= high * (1 + PROMISE)))
		fail_msg("%f is not between %f and %f", value, low, high);
}

static void the_tick_rate_is_within_a_thousandth(void **state)
{
	double outer = raw_ns();
	uint64_t ticks = upmu_ticks_ordered();
	double inner = raw_ns();

	(void)state;
	while (raw_ns() < inner + 1e8)
		;
	inner = raw_ns() - inner;
	ticks = upmu_ticks_ordered() - ticks;
	outer = raw_ns() - outer;
	expect_between(upmu_ticks_to(ticks, UPMU_NS), inner, outer);
}

static void units_convert_and_parse(void **state)
{
	static const char *const names[] = { "ns", "us", "ms", "s" };

	(void)state;
	for (int unit = UPMU_NS; unit <= UPMU_S; unit++) {
		double second = pow(1000, UPMU_S - unit);

		assert_true(upmu_ns_to(1e9, unit) == second);
		expect_between(upmu_ticks_to((uint64_t)upmu_tick_rate(), unit), second, second);
		assert_string_equal(upmu_unit_name(unit), names[unit]);
		assert_int_equal(upmu_unit_parse(names[unit]), unit);
	}
	assert_true(upmu_ticks_to(UINT64_MAX, UPMU_S) > 1e9);
	assert_int_equal(upmu_unit_parse("cycles"), -EINVAL);
	assert_int_equal(upmu_unit_parse(NULL), -EINVAL);
	assert_null(upmu_unit_name(UPMU_S + 1));
	assert_true(isnan(upmu_ns_to(1, UPMU_S + 1)));
}

static void *burn(void *ns)
{
	while (upmu_thread_cpu_ns() < *(uint64_t *)ns)
		;
	return NULL;
}

static void only_process_time_includes_other_threads(void **state)
{
	uint64_t process = upmu_process_cpu_ns(), thread = upmu_thread_cpu_ns(), ns = 20000000;
	double before = raw_ns(), now = (double)upmu_monotonic_ns();
	pthread_t other;

	(void)state;
	assert_true(before <= now && now <= raw_ns());
	assert_int_equal(pthread_create(&other, NULL, burn, &ns), 0);
	pthread_join(other, NULL);
	thread = upmu_thread_cpu_ns() - thread;
	assert_true(upmu_process_cpu_ns() - process >= thread + ns);
}

/* Sleeps, and checks that the reading is origin + scale * seconds, where since precedes the start. */
static void expect_reading(const struct upmu_stopwatch *watch, double since, double origin,
			   double scale)
{
	double inner = raw_ns(), reading;

	usleep(20000);
	inner = raw_ns() - inner;
	reading = upmu_stopwatch_read(watch);
	expect_between((reading - origin) / scale * 1e9, inner, raw_ns() - since);
}

static void check_stopwatch(struct upmu_stopwatch *watch, double since)
{
	double lap;

	expect_reading(watch, since, 0, 1e3);
	upmu_stopwatch_set_scale(watch, 60);
	expect_between(upmu_stopwatch_read(watch), 60 * 0.02, INFINITY);
	since = raw_ns();
	upmu_stopwatch_set_origin(watch, 1000);
	upmu_stopwatch_set_scale(watch, -1);
	expect_reading(watch, since, 1000, -1);
	since = raw_ns();
	lap = upmu_stopwatch_lap(watch);
	assert_true(lap < 1000 - 0.019 && lap > 0);
	expect_reading(watch, since, 0, -1);
}

static void the_stopwatch_has_an_origin_and_a_scale(void **state)
{
	struct upmu_stopwatch watch;
	double since = raw_ns();

	(void)state;
	upmu_stopwatch_start(&watch, UPMU_MS);
	assert_int_equal(watch.on_ticks, upmu_ticks_invariant());
	check_stopwatch(&watch, since);

	/* As on a machine whose ticks are not invariant. */
	since = raw_ns();
	watch.on_ticks = 0;
	upmu_stopwatch_set_scale(&watch, 1e3);
	upmu_stopwatch_set_origin(&watch, 0);
	check_stopwatch(&watch, since);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_tick_rate_is_within_a_thousandth),
		cmocka_unit_test(units_convert_and_parse),
		cmocka_unit_test(only_process_time_includes_other_threads),
		cmocka_unit_test(the_stopwatch_has_an_origin_and_a_scale),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
