// SPDX-License-Identifier: MIT
/* What the library asks of perf, seen by a syscall() that refuses everything. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <upmu.h>

static int hardware, software, counting_guests;

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	const struct perf_event_attr *attr;
	va_list args;

	if (number == SYS_perf_event_open) {
		va_start(args, number);
		attr = va_arg(args, const struct perf_event_attr *);
		va_end(args);
		if (attr->type == PERF_TYPE_SOFTWARE)
			software++;
		else
			hardware++;
		if (!attr->exclude_guest)
			counting_guests++;
	}
	errno = EACCES;
	return -1;
}

/* One that does keeps a KVM host from starting any guest with a passed-through PMU. */
static void no_event_counts_in_guests(void **state)
{
	struct upmu_options options = { .size = sizeof(options),
					.flags = UPMU_ALLOW_MISSING,
					.source = UPMU_SOURCE_PERF_READ };
	struct upmu *u;

	(void)state;
	assert_int_equal(upmu_open(&u, "cycles,branch-misses:uk,cpu-migrations", &options), 0);
	upmu_close(u);
	assert_true(hardware >= 2);
	assert_int_equal(software, 1);
	assert_int_equal(counting_guests, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_event_counts_in_guests) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
