// SPDX-License-Identifier: MIT
/*
 * Checks the emulated PMUs with Linux's perf driver alone.
 *
 * bare-model count TYPE CONFIG: what a million more instructions add to the event, in user mode.
 * bare-model laps CONFIG CONFIG1: the same for a raw event, and 2^27 more instructions.
 * bare-model overflows: how often a counter interrupts in ten and a half periods.
 * bare-model counting N: how many of N counters of branches move, with all of them on.
 * bare-model faults TYPE CONFIG: what 1000 page faults add to the event, in user mode.
 * bare-model topdown: Intel's slots and four metrics for a million instructions, in thousands, and
 * what RDPMC gives at the index in the metrics' page.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bare.h"

#define MILLION UINT64_C(1000000)

#define PERIOD (10 * MILLION)

static volatile sig_atomic_t overflows;

/* Stays on this CPU and names it, so that of two PMUs the right one takes the event. */
static int open_in_group(struct perf_event_attr attr, int leader)
{
	int fd, cpu = sched_getcpu();

	attr.size = sizeof(attr);
	attr.exclude_kernel = 1;
	attr.exclude_guest = BARE_EXCLUDE_GUEST;
	attr.pinned = leader < 0;
	if (bare_pin(0, cpu))
		err(1, "cannot stay on CPU %d", cpu);
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, cpu, leader, 0);
	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static int open_event(struct perf_event_attr attr)
{
	return open_in_group(attr, -1);
}

static uint64_t read_event(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		errx(1, "the event is not counting");
	return count;
}

static __attribute__((noinline)) uint64_t count_loop(int fd, uint64_t instructions)
{
	volatile uint64_t n = instructions;
	uint64_t before = read_event(fd);

	LOOP(n);
	return read_event(fd) - before;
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

static __attribute__((noinline)) uint64_t count_stores(int fd, volatile char *pages, size_t size)
{
	size_t step = getpagesize();
	uint64_t before = read_event(fd);

	for (size_t i = 0; i < size; i += step)
		pages[i] = 1;
	return read_event(fd) - before;
}

static uint64_t count_faults(uint32_t type, uint64_t config)
{
	size_t size = 1000 * (size_t)getpagesize();
	char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open_event((struct perf_event_attr){ .type = type, .config = config });
	uint64_t faulting;

	if (pages == MAP_FAILED)
		err(1, "mmap");
	/* This fails where there are no huge pages anyway. */
	madvise(pages, size, MADV_NOHUGEPAGE);
	count_stores(fd, pages, 0);
	faulting = count_stores(fd, pages, size);
	return faulting - count_stores(fd, pages, size);
}

static uint64_t count_working_counters(int wanted)
{
	uint64_t working = 0;
	int fd[wanted];

	for (int i = 0; i < wanted; i++)
		fd[i] = open_event(
			(struct perf_event_attr){ .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS });
	for (int i = 0; i < wanted; i++) {
		if (count_loop(fd[i], MILLION))
			working++;
	}
	return working;
}

#ifdef __x86_64__
static uint64_t count_topdown(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW, .config = 0x400 };
	int fd[5] = { open_event(attr) };
	const volatile struct perf_event_mmap_page *page;

	for (int i = 1; i < 5; i++) {
		attr.config = 0x8000 + 0x100 * (i - 1);
		fd[i] = open_in_group(attr, fd[0]);
	}
	for (int i = 0; i < 5; i++)
		printf("%" PRIu64 " ", count_loop(fd[i], MILLION) / 1000);
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd[1], 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	printf("%#x ", page->index - 1);
	return __builtin_ia32_rdpmc((int)page->index - 1);
}
#endif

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
	else if (argc == 4 && !strcmp(argv[1], "faults"))
		result = count_faults(strtoul(argv[2], NULL, 0), strtoull(argv[3], NULL, 0));
	else if (argc == 2 && !strcmp(argv[1], "overflows"))
		result = count_overflows();
	else if (argc == 3 && !strcmp(argv[1], "counting"))
		result = count_working_counters((int)strtol(argv[2], NULL, 0));
#ifdef __x86_64__
	else if (argc == 2 && !strcmp(argv[1], "topdown"))
		result = count_topdown();
#endif
	else
		errx(2, "unknown arguments; see the top of bare-model.c");
	printf("%" PRIu64 "\n", result);
	return 0;
}
