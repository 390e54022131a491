// SPDX-License-Identifier: MIT
/* Disturbed regions. Each case prints its sample's flags by name, or "ok". */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "region.h"

#define LAST_FD 40

static struct upmu *u;
static struct upmu_sample s;

static void report(void)
{
	const char *space = "";

	expect(!s.flags, !s.invalid);
	for (int i = 0; i < upmu_event_count(u); i++) {
		bool withheld = s.invalid >> i & 1 && s.flags != UPMU_F_PREEMPTED;

		expect(s.value[i] == UPMU_INVALID, withheld);
	}
	for (uint32_t flag = 1; flag; flag <<= 1) {
		if (s.flags & flag) {
			printf("%s%s", space, upmu_flag_name(flag));
			space = " ";
		}
	}
	puts(s.flags ? "" : "ok");
	fflush(stdout);
}

static void start_on(int cpu)
{
	move_to(cpu);
	u = u ? u : open_events(events);
	upmu_start(u, &s);
}

static void stop(void)
{
	uint32_t flags = upmu_stop(u, &s);

	expect(flags, s.flags);
	report();
}

static void quiet_on(int cpu)
{
	do {
		start_on(cpu);
		upmu_stop(u, &s);
	} while (unlucky(u, &s));
	report();
}

static void on_0(void)
{
	quiet_on(0);
}

static void on_1(void)
{
	quiet_on(1);
}

/* The thread is free to leave, and has no reason to. */
static void opens_on_1(void)
{
	cpu_set_t all;

	expect(sched_getaffinity(0, sizeof(all), &all), 0);
	move_to(1);
	expect(sched_setaffinity(0, sizeof(all), &all), 0);
	u = open_events(events);
}

static void sleep_briefly(void)
{
	usleep(1000);
}

static void leave(void)
{
	move_to(0);
}

static void leave_and_return(void)
{
	move_to(0);
	move_to(1);
}

/* A per-thread count needs no flag for any of these, but perf's last read may meet a switch. */
static void disturb_by(void (*disturbance)(void))
{
	do {
		start_on(1);
		disturbance();
	} while (upmu_stop(u, &s) && upmu_scope(u) == UPMU_SCOPE_THREAD && unlucky(u, &s));
	report();
}

static void sleeps(void)
{
	disturb_by(sleep_briefly);
}

static void moves(void)
{
	disturb_by(leave);
}

static void moves_and_returns(void)
{
	disturb_by(leave_and_return);
}

/* Runs $DURING inside the region. */
static void command(void)
{
	const char *during = getenv("DURING");

	start_on(1);
	expect(during && !system(during), true); // NOLINT(cert-env33-c): the test's own command
	move_to(1);
	stop();
}

static atomic_int stage;

static void *run_beside(void *command)
{
	move_to(0);
	stage = 1;
	while (stage == 1)
		;
	expect(system(command), 0); // NOLINT(cert-env33-c): the test's own command
	stage = 3;
	return NULL;
}

/* Runs $DURING on CPU 0, while the region keeps CPU 1 and makes no system call. */
static void beside(void)
{
	struct sched_param priority = { .sched_priority = 99 };
	pthread_t thread;

	start_on(1);
	expect(pthread_create(&thread, NULL, run_beside, getenv("DURING")), 0);
	while (!stage)
		usleep(1000);
	expect(sched_setscheduler(0, SCHED_FIFO, &priority), 0);
	upmu_start(u, &s);
	stage = 2;
	while (stage == 2)
		;
	stop();
	pthread_join(thread, NULL);
}

static void *stop_here(void *cpu)
{
	move_to(*(const int *)cpu);
	stop();
	return NULL;
}

static void *start_and_stop_here(void *cpu)
{
	start_on(*(const int *)cpu);
	stop();
	return NULL;
}

static void in_thread(void *(*run)(void *), int cpu)
{
	pthread_t thread;

	expect(pthread_create(&thread, NULL, run, &cpu), 0);
	pthread_join(thread, NULL);
}

static void other_thread(void)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		start_on(1);
		in_thread(stop_here, cpu);
		in_thread(start_and_stop_here, cpu);
	}
}

static void *open_here(void *cpu)
{
	start_on(*(const int *)cpu);
	return NULL;
}

/* The second thread gets the first one's stack, and so its thread pointer. */
static void after_owner_exits(void)
{
	upmu_close(u);
	u = NULL;
	in_thread(open_here, 1);
	in_thread(start_and_stop_here, 1);
}

static void forks(void)
{
	int status;

	start_on(1);
	if (!fork()) {
		stop();
		start_on(1);
		stop();
		(void)upmu_read(u, 0);
		upmu_close(u);
		expect_exact(open_events(events), 1000);
		exit(0);
	}
	wait(&status);
	expect(status, 0);
	expect_exact(u, 1000);
}

/* This child runs no fork handler. */
static void clones(void)
{
	int status;

	start_on(1);
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
		stop();
		(void)upmu_read(u, 0);
		upmu_close(u);
		_exit(0);
	}
	wait(&status);
	expect(status, 0);
}

/* As a daemon does, with the descriptors from first on. Each then becomes a pipe that holds data. */
static void take_descriptors(int first)
{
	static const char data[256] = "the program's";
	char left[sizeof(data) + 1];
	int ends[2];

	start_on(1);
	expect(pipe2(ends, O_NONBLOCK), 0);
	expect(write(ends[1], data, sizeof(data)), sizeof(data));
	expect(dup2(ends[0], LAST_FD), LAST_FD);
	for (int fd = first; fd < LAST_FD; fd++)
		expect(dup2(LAST_FD, fd), fd);
	upmu_stop(u, &s);
	quiet_on(1);
	for (int i = 0; i < upmu_event_count(u); i++) {
		uint64_t before = upmu_read(u, i),
			 count = upmu_delta(u, i, before, upmu_read(u, i));

		/* The last event's descriptor is among those taken. */
		if (i == upmu_event_count(u) - 1)
			expect(count == UPMU_INVALID, s.invalid >> i & 1);
	}
	upmu_close(u);
	u = NULL;
	expect(read(LAST_FD, left, sizeof(left)), sizeof(data));
	for (int fd = first; fd <= LAST_FD; fd++)
		expect(close(fd), 0);
}

static void loses_descriptors(void)
{
	take_descriptors(3);
}

/* The first event keeps its own. */
static void loses_a_member(void)
{
	int first = dup(1);

	close(first);
	take_descriptors(first + 1);
}

static void stop_counters(void)
{
	int fd = open("/sys/module/preset/parameters/stop", O_WRONLY);

	expect(write(fd, "1", 1), 1);
	close(fd);
}

/* Late in a long region, and so before a short one. Nothing else runs that could notice. */
static void taken_back(void)
{
	volatile uint64_t n = 4000 * LONG_LOOP_BLOCK;
	struct upmu_sample first;

	keep_the_core();
	start_on(0);
	upmu_start(u, &first);
	LONG_LOOP(n);
	stop_counters();
	upmu_stop(u, &first);
	upmu_start(u, &s);
	stop();
	s = first;
	report();
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "on-0", on_0 },
		{ "on-1", on_1 },
		{ "opens-on-1", opens_on_1 },
		{ "sleeps", sleeps },
		{ "moves", moves },
		{ "moves-and-returns", moves_and_returns },
		{ "command", command },
		{ "beside", beside },
		{ "other-thread", other_thread },
		{ "after-owner-exits", after_owner_exits },
		{ "forks", forks },
		{ "clones", clones },
		{ "loses-descriptors", loses_descriptors },
		{ "loses-a-member", loses_a_member },
		{ "taken-back", taken_back },
		{ NULL, NULL },
	};

	return run_cases(argc, argv, cases);
}
