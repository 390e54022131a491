// SPDX-License-Identifier: MIT
/*
 * switch-cost none|perf|lease THREADS: on one emulated CPU, where an instruction takes a nanosecond,
 * so many threads and one process that counts nothing yield to each other in turn. Prints the
 * instructions that pass for each turn of a thread, in tenths.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <upmu.h>

#define TURNS 10000
#define STACK_SIZE (256 * 1024)

static bool with_perf;
static pthread_barrier_t ready;

/* Events of its own for each thread, since that is how a thread can read its own counts. */
static void open_perf(void)
{
	static const int events[] = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS };
	int leader = -1;

	for (int i = 0; with_perf && i < 2; i++) {
		struct perf_event_attr attr = { .size = sizeof(attr),
						.config = events[i],
						.exclude_kernel = 1 };
		int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

		if (fd < 0)
			err(1, "perf_event_open");
		leader = i ? leader : fd;
	}
}

static void take_lease(void)
{
	struct upmu_options options = { .size = sizeof(options), .flags = UPMU_LEASE };
	struct upmu *handle;

	if (upmu_open(&handle, "cycles,instructions", &options) < 0)
		errx(1, "%s", upmu_error());
	if (upmu_source(handle) != UPMU_SOURCE_MODULE)
		errx(1, "the module gave no lease");
}

static void yield_forever(void)
{
	while (!sched_yield())
		;
}

/* Nobody spins until all are set up, since that would starve the kernel's threads. */
static void *take_turns(void *unused)
{
	open_perf();
	pthread_barrier_wait(&ready);
	yield_forever();
	return unused;
}

static void start_threads(long count)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	for (long i = 0; i < count; i++) {
		if (pthread_create(&thread, &attr, take_turns, NULL))
			errx(1, "cannot start a thread");
	}
}

static long time_rounds(long rounds)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC_RAW, &start);
	for (long i = 0; i < rounds; i++)
		sched_yield();
	clock_gettime(CLOCK_MONOTONIC_RAW, &end);
	return (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
}

int main(int argc, char **argv)
{
	long threads = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	pid_t partner;
	long elapsed;

	if (threads < 1 || threads > TURNS)
		errx(2, "usage: switch-cost none|perf|lease THREADS");
	/* This class takes turns in order, and at a cost that does not depend on the queue. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		err(1, "sched_setscheduler");
	partner = fork();
	if (!partner) {
		raise(SIGSTOP);
		yield_forever();
		return 1;
	}
	if (waitpid(partner, NULL, WUNTRACED) != partner)
		err(1, "cannot start a process");
	with_perf = !strcmp(argv[1], "perf");
	if (!strcmp(argv[1], "lease"))
		take_lease();
	open_perf();
	pthread_barrier_init(&ready, NULL, threads);
	start_threads(threads - 1);
	pthread_barrier_wait(&ready);
	kill(partner, SIGCONT);
	time_rounds(3);
	elapsed = time_rounds(TURNS / threads);
	kill(partner, SIGKILL);
	printf("%ld\n", elapsed * 10 / (TURNS / threads * threads));
	return 0;
}
