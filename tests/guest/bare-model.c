// SPDX-License-Identifier: MIT
/*
 * Checks the emulated PMUs with Linux's perf driver alone.
 *
 * bare-model count TYPE CONFIG: what a million more instructions add to the event, in user mode.
 * bare-model overflows: how often a counter interrupts in ten and a half periods.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "loop.h"

#define MILLION UINT64_C(1000000)

/* An Arm event counter's interrupt can wait for the next tick, four million instructions away. */
#define PERIOD (10 * MILLION)

static volatile sig_atomic_t overflows;

static int open_event(uint32_t type, uint64_t config, uint64_t period)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.sample_period = period,
		.exclude_kernel = 1,
		.pinned = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static __attribute__((noinline)) uint64_t count_loop(int fd, uint64_t instructions)
{
	volatile uint64_t n = instructions;
	uint64_t before, after;

	if (read(fd, &before, sizeof(before)) != sizeof(before))
		errx(1, "the event is not counting");
	LOOP(n);
	if (read(fd, &after, sizeof(after)) != sizeof(after))
		errx(1, "the event is not counting");
	return after - before;
}

static uint64_t count_a_million(uint32_t type, uint64_t config)
{
	int fd = open_event(type, config, 0);
	uint64_t base = count_loop(fd, 10 * MILLION);

	return count_loop(fd, 11 * MILLION) - base;
}

static void on_overflow(int signal)
{
	(void)signal;
	overflows++;
}

static uint64_t count_overflows(void)
{
	int fd = open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PERIOD);

	if (signal(SIGIO, on_overflow) == SIG_ERR || fcntl(fd, F_SETOWN, getpid()) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		err(1, "cannot ask for SIGIO");
	count_loop(fd, 10 * PERIOD + PERIOD / 2);
	return overflows;
}

int main(int argc, char **argv)
{
	uint64_t result;

	if (argc == 4 && !strcmp(argv[1], "count"))
		result = count_a_million(strtoul(argv[2], NULL, 0), strtoull(argv[3], NULL, 0));
	else if (argc == 2 && !strcmp(argv[1], "overflows"))
		result = count_overflows();
	else
		errx(2, "usage: bare-model count TYPE CONFIG | overflows");
	printf("%" PRIu64 "\n", result);
	return 0;
}
