// SPDX-License-Identifier: MIT
/*
 * Checks the emulated PMUs with Linux's perf driver alone.
 *
 * bare-model count TYPE CONFIG: what a million more instructions add to the event, in user mode.
 * bare-model laps CONFIG CONFIG1: the same for a raw event, and 2^27 more instructions.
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

#include "bare.h"

#define MILLION UINT64_C(1000000)

#define PERIOD (10 * MILLION)

static volatile sig_atomic_t overflows;

/* Stays on this CPU and names it, so that of two PMUs the right one takes the event. */
static int open_event(struct perf_event_attr attr)
{
	int fd, cpu = sched_getcpu();

	attr.size = sizeof(attr);
	attr.exclude_kernel = 1;
	attr.exclude_guest = BARE_EXCLUDE_GUEST;
	attr.pinned = 1;
	if (bare_pin(0, cpu))
		err(1, "cannot stay on CPU %d", cpu);
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, cpu, -1, 0);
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
	int fd = open_event((struct perf_event_attr){ .type = type, .config = config });
	uint64_t base = count_loop(fd, 10 * MILLION);

	return count_loop(fd, 11 * MILLION) - base;
}

static uint64_t count_laps(uint64_t config, uint64_t config1)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW,
					.config = config,
					.config1 = config1 };
	int fd = open_event(attr);
	uint64_t base = count_loop(fd, MILLION);

	return count_loop(fd, MILLION + (1 << 27)) - base;
}

static void on_overflow(int signal)
{
	(void)signal;
	overflows++;
}

static uint64_t count_overflows(void)
{
	int fd = open_event((struct perf_event_attr){ .config = PERF_COUNT_HW_INSTRUCTIONS,
						      .sample_period = PERIOD });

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
	else if (argc == 4 && !strcmp(argv[1], "laps"))
		result = count_laps(strtoull(argv[2], NULL, 0), strtoull(argv[3], NULL, 0));
	else if (argc == 2 && !strcmp(argv[1], "overflows"))
		result = count_overflows();
	else
		errx(2, "usage: bare-model count TYPE CONFIG | laps CONFIG CONFIG1 | overflows");
	printf("%" PRIu64 "\n", result);
	return 0;
}
