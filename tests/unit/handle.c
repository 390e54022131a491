// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <upmu.h>

#include "../guest/seccomp.h"

#define GENERIC                                                                                \
	"cycles,instructions,cache-references,cache-misses,branches,branch-misses,bus-cycles," \
	"stalled-cycles-frontend,stalled-cycles-backend,ref-cycles,cpu-clock,task-clock,"      \
	"page-faults,minor-faults,major-faults,context-switches,cpu-migrations,emulation-faults"

static struct upmu *open_with(const char *events, uint32_t flags, enum upmu_source source)
{
	struct upmu_options options = { .size = sizeof(options), .flags = flags, .source = source };
	struct upmu *u;

	if (upmu_open(&u, events, &options))
		fail_msg("%s", upmu_error());
	return u;
}

static void refused(const char *events, const void *options, int error, const char *words)
{
	struct upmu *u = (void *)&u;

	assert_int_equal(upmu_open(&u, events, options), -error);
	assert_null(u);
	if (!strstr(upmu_error(), words))
		fail_msg("'%s' lacks '%s'", upmu_error(), words);
}

static void bad_input_gets_a_sentence(void **state)
{
	struct {
		struct upmu_options known;
		uint64_t newer;
	} options = { 0 };
	struct upmu *u;

	(void)state;
	refused("cycels", NULL, EINVAL, "cycles");
	refused("ticks", &options, EINVAL, "sizeof(struct upmu_options)");
	options.known.size = sizeof(options);
	assert_int_equal(upmu_open(&u, "ticks", &options.known), 0);
	upmu_close(u);
	options.newer = 1;
	refused("ticks", &options, EINVAL, "upgrade");
	options.known = (struct upmu_options){ .size = sizeof(options.known), .flags = 1U << 31 };
	refused("ticks", &options, EINVAL, "upgrade");
	options.known.flags = UPMU_NO_SYSCALLS;
	refused("ticks,page-faults", &options, EOPNOTSUPP, "page-faults is a software event");
	options.known.source = UPMU_SOURCE_PERF_READ;
	refused("cycles", &options, EINVAL, "UPMU_NO_SYSCALLS");
	options.known.source = UPMU_SOURCE_CLOCK;
	refused("cycles", &options, EOPNOTSUPP, "another source");
	options.known.scope = UPMU_SCOPE_CORE;
	refused("cycles", &options, EINVAL, "per-core");
	assert_int_equal(upmu_open(NULL, NULL, NULL), -EINVAL);
	upmu_close(NULL);
}

static void a_missing_event_is_never_a_number(void **state)
{
	struct upmu *u =
		open_with("CPU_CYCLES:uk,ticks,task-clock", UPMU_ALLOW_MISSING, UPMU_SOURCE_CLOCK);
	struct upmu_sample s;

	(void)state;
	upmu_start(u, &s);
	assert_int_equal(upmu_stop(u, &s), UPMU_F_MISSING);
	assert_int_equal(s.invalid, 1);
	assert_int_equal(s.value[0], UPMU_INVALID);
	assert_int_equal(upmu_delta(u, 0, upmu_read(u, 0), upmu_read(u, 0)), UPMU_INVALID);
	assert_int_equal(upmu_overhead(u, 0), UPMU_INVALID);
	assert_non_null(upmu_event_missing(u, 0));
	assert_null(upmu_event_missing(u, 1));

	assert_string_equal(upmu_event_name(u, 0), "cycles");
	assert_string_equal(upmu_event_filter(u, 0), "uk");
	assert_string_equal(upmu_event_unit(u, 1), "ticks");
	assert_string_equal(upmu_event_unit(u, 2), "ns");
	assert_int_equal(upmu_event_index(u, 1), -ENOENT);
	assert_int_equal(upmu_event_index(u, 3), -EINVAL);
	assert_null(upmu_event_name(u, -1));
	assert_string_equal(upmu_flag_name(UPMU_F_WRAPPED), "wrapped");
	assert_null(upmu_flag_name(UPMU_F_WRAPPED | UPMU_F_MISSING));
	upmu_close(u);
}

static void software_events_count(void **state)
{
	struct upmu *u = open_with("context-switches,minor-faults,ticks", 0, UPMU_SOURCE_ANY);
	size_t page = getpagesize();
	volatile char *memory =
		mmap(NULL, 20 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t before = upmu_read(u, 0);
	struct upmu_sample outer, inner;

	(void)state;
	madvise((void *)memory, 20 * page, MADV_NOHUGEPAGE);
	upmu_start(u, &outer);
	upmu_start(u, &inner);
	for (size_t n = 0; n < 20; n++)
		memory[n * page] = 1;
	assert_int_equal(upmu_stop(u, &inner), 0);
	for (int n = 0; n < 50; n++)
		usleep(2000);
	assert_int_equal(upmu_stop(u, &outer), 0);
	assert_in_range(inner.value[1], 20, outer.value[1]);
	/* A sleep whose timer expires at once switches nothing. */
	assert_in_range(outer.value[0], 40, upmu_delta(u, 0, before, upmu_read(u, 0)));
	assert_true(upmu_ticks_to(outer.value[2] - inner.value[2], UPMU_MS) >= 99);
	/* A second stop gives the total so far. */
	assert_int_equal(upmu_stop(u, &inner), 0);
	assert_true(inner.value[0] >= 40);
	munmap((void *)memory, 20 * page);
	upmu_close(u);
}

static void *use_handle(void *u)
{
	struct upmu_sample s;

	upmu_start(u, &s);
	return upmu_stop(u, &s) == UPMU_F_WRONG_THREAD && s.value[0] == UPMU_INVALID ? u : NULL;
}

static void *open_handle(void *events)
{
	struct upmu *u;

	return upmu_open(&u, events, NULL) ? NULL : u;
}

static void *in_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	void *result;

	assert_int_equal(pthread_create(&thread, NULL, run, argument), 0);
	pthread_join(thread, &result);
	return result;
}

static void expect_child_to_succeed(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void a_handle_belongs_to_its_thread(void **state)
{
	struct upmu *u = open_with("task-clock", 0, UPMU_SOURCE_ANY);
	pid_t child = fork();

	(void)state;
	if (!child)
		_exit(!use_handle(u));
	expect_child_to_succeed(child);
	/* This child runs no fork handler, and a handle of its own must not revive the old one. */
	child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (!child)
		_exit(!use_handle(u) || use_handle(open_handle("task-clock")) || !use_handle(u));
	expect_child_to_succeed(child);
	assert_null(use_handle(u));
	assert_non_null(in_thread(use_handle, u));
	upmu_close(u);

	/* A later thread is given the same stack, and with it the same thread pointer. */
	u = in_thread(open_handle, "task-clock");
	assert_non_null(u);
	assert_non_null(in_thread(use_handle, u));
	upmu_close(u);
}

static int count_with_perf_denied(void)
{
	struct upmu_options options = { .size = sizeof(options), .flags = UPMU_ALLOW_MISSING };
	struct upmu_sample s;
	struct upmu *u;

	deny_syscall(SYS_perf_event_open);
	if (upmu_open(&u, "cpu-migrations,context-switches", &options))
		return 1;
	upmu_start(u, &s);
	for (int n = 0; n < 10; n++)
		usleep(2000);
	upmu_stop(u, &s);
	return s.invalid != 1 || !s.value[1] || upmu_source(u) != UPMU_SOURCE_CLOCK ||
	       !strstr(upmu_event_missing(u, 0), "perf may not count cpu-migrations");
}

static void the_clock_source_needs_no_perf(void **state)
{
	pid_t child = fork();

	(void)state;
	if (!child)
		_exit(count_with_perf_denied());
	expect_child_to_succeed(child);
}

/* Whatever this machine has. */
static void each_generic_event_is_counted_or_explained(void **state)
{
	int pass[UPMU_MAX_EVENTS], passes = upmu_plan_passes(GENERIC, NULL, pass);
	int free_fd = dup(0);
	struct upmu_sample s;
	struct upmu *u;

	(void)state;
	close(free_fd);
	u = open_with(GENERIC, UPMU_ALLOW_MISSING, UPMU_SOURCE_ANY);
	assert_int_equal(upmu_event_count(u), 18);
	upmu_start(u, &s);
	upmu_stop(u, &s);
	for (int i = 0; i < 18; i++) {
		assert_true(pass[i] >= -1 && pass[i] < (i < 10 ? passes : 0));
		if (upmu_event_missing(u, i))
			assert_true(s.value[i] == UPMU_INVALID && s.invalid >> i & 1);
		if (i >= 10 && i < 16)
			assert_false(s.invalid >> i & 1);
	}
	upmu_close(u);
	assert_int_equal(fcntl(free_fd, F_GETFD), -1);
}

static void *open_while_cancelled(void *finished)
{
	struct upmu_options options = { .size = sizeof(options), .flags = UPMU_ALLOW_MISSING };
	int pass[UPMU_MAX_EVENTS];
	struct upmu *u;

	pthread_cancel(pthread_self());
	if (upmu_plan_passes("cycles", &options, pass) < 0 ||
	    upmu_open(&u, "cycles,alignment-faults", &options))
		return NULL;
	upmu_close(u);
	*(bool *)finished = true;
	pthread_testcancel();
	return NULL;
}

static void a_cancellation_waits(void **state)
{
	bool finished = false;
	struct timespec limit = { .tv_sec = time(NULL) + 60 };
	pthread_t thread;
	void *result;

	(void)state;
	assert_int_equal(pthread_create(&thread, NULL, open_while_cancelled, &finished), 0);
	assert_int_equal(pthread_timedjoin_np(thread, &result, &limit), 0);
	assert_true(finished && result == PTHREAD_CANCELED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bad_input_gets_a_sentence),
		cmocka_unit_test(a_missing_event_is_never_a_number),
		cmocka_unit_test(software_events_count),
		cmocka_unit_test(a_handle_belongs_to_its_thread),
		cmocka_unit_test(the_clock_source_needs_no_perf),
		cmocka_unit_test(each_generic_event_is_counted_or_explained),
		cmocka_unit_test(a_cancellation_waits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
