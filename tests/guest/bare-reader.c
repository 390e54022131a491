// SPDX-License-Identifier: MIT
/*
 * bare-reader INDEX STEP...: reads one counter with RDPMC or MRS, between other things.
 *
 *   count         print what a million instructions add to it
 *   read          print it
 *   rises         fail if it has gone back since the last "rises", or on by more than 2^31
 *   spin=MS       count for this long, and print the result if it is always the same
 *   jostle=MS     the same, but loops that were preempted count too
 *   cpu=N         move there
 *   sleep         long enough for deep idle
 *   sh=COMMAND    run it and wait
 *   thread, fork, exec
 *                 take the remaining steps there
 *   perf          open a perf event of this thread's
 *   perf-mapped   the same, with user reads
 *   perf-sampling the same, with an interrupt every 100,000 events
 *   pinned        open a pinned event on CPU 1, disabled; "start-pinned" enables it
 *   meddle        try each way to change the PMU, and print those that did not fault
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bare.h"

#define MILLION 1000000
#define ARM_USER_READS 2

static char *counter_name;
static uint32_t counter;
static sigjmp_buf faulted;

static void *take_steps(void *steps);

static int open_perf(struct perf_event_attr attr, int cpu)
{
	int fd;

	attr.size = sizeof(attr);
	attr.config = PERF_COUNT_HW_INSTRUCTIONS;
	attr.exclude_kernel = 1;
	attr.exclude_guest = BARE_EXCLUDE_GUEST;
	fd = (int)syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, 0);
	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static void map_perf(void)
{
	struct perf_event_attr attr = { 0 };

#ifdef __aarch64__
	attr.config1 = ARM_USER_READS;
#endif
	if (mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, open_perf(attr, -1), 0) == MAP_FAILED)
		err(1, "mmap");
}

static void on_fault(int signal)
{
	siglongjmp(faulted, signal);
}

#define TRY(text, ...)                                           \
	do {                                                     \
		if (!sigsetjmp(faulted, 1)) {                    \
			__asm__ __volatile__(text::__VA_ARGS__); \
			puts(text);                              \
		}                                                \
	} while (0)

static void meddle(void)
{
	signal(SIGILL, on_fault);
	signal(SIGSEGV, on_fault);
#ifdef __x86_64__
	TRY("wrmsr", "c"(0x38d), "a"(0), "d"(0));
	TRY("wrmsr", "c"(0xc0010200), "a"(0), "d"(0));
#else
	TRY("msr pmcr_el0, %0", "r"(7UL));
	TRY("msr pmccntr_el0, %0", "r"(0UL));
	TRY("msr pmccfiltr_el0, %0", "r"(0UL));
	TRY("msr pmevcntr0_el0, %0", "r"(0UL));
	TRY("msr pmevtyper0_el0, %0", "r"(0UL));
	TRY("msr pmxevcntr_el0, %0", "r"(0UL));
	TRY("msr pmcntenclr_el0, %0", "r"(~0UL));
	TRY("msr pmcntenset_el0, %0", "r"(~0UL));
	TRY("msr pmovsclr_el0, %0", "r"(~0UL));
	TRY("msr pmswinc_el0, %0", "r"(~0UL));
	TRY("msr pmuserenr_el0, %0", "r"(15UL));
#endif
	signal(SIGILL, SIG_DFL);
	signal(SIGSEGV, SIG_DFL);
}

static uint32_t count_anyhow(void)
{
	return bare_count(counter, MILLION);
}

/* A core's count includes whoever preempts the loop, so this tries until nobody has. */
static uint32_t count_alone(void)
{
	struct rusage before, after;
	uint32_t count;

	do {
		getrusage(RUSAGE_THREAD, &before);
		count = count_anyhow();
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nivcsw != before.ru_nivcsw);
	return count;
}

static int64_t milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / MILLION;
}

static void spin(const char *duration, uint32_t (*count)(void))
{
	int64_t end = milliseconds() + strtol(duration, NULL, 10);
	uint32_t first = count(), next = first;

	while (next == first && milliseconds() < end)
		next = count();
	if (next != first)
		errx(1, "counted %u, then %u", first, next);
	printf("%u\n", first);
}

static void check_rise(void)
{
	static uint64_t last;
	uint64_t now = bare_read(counter);

	if (last && (int32_t)(now - last) <= 0)
		errx(1, "read %" PRIu64 ", then %" PRIu64, last, now);
	last = now;
}

static int go_on_in(const char *place, char **rest)
{
	pthread_t thread;
	int status;

	if (!strcmp(place, "thread"))
		return pthread_create(&thread, NULL, take_steps, rest) ||
		       pthread_join(thread, NULL);
	if (!strcmp(place, "exec")) {
		rest[-1] = counter_name;
		execv("/proc/self/exe", rest - 2);
		err(1, "exec");
	}
	if (!fork()) {
		take_steps(rest);
		return 0;
	}
	wait(&status);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static const char *value_of(const char *step, const char *key)
{
	return strncmp(step, key, strlen(key)) ? NULL : step + strlen(key);
}

static int take_step(const char *step)
{
	static int pinned;

	if (!strcmp(step, "count"))
		printf("%u\n", count_alone());
	else if (!strcmp(step, "read"))
		printf("%" PRIu64 "\n", bare_read(counter));
	else if (!strcmp(step, "rises"))
		check_rise();
	else if (value_of(step, "spin="))
		spin(value_of(step, "spin="), count_alone);
	else if (value_of(step, "jostle="))
		spin(value_of(step, "jostle="), count_anyhow);
	else if (value_of(step, "cpu="))
		return bare_pin(0, (int)strtol(value_of(step, "cpu="), NULL, 10));
	else if (!strcmp(step, "sleep"))
		usleep(300000);
	else if (value_of(step, "sh="))
		return system(value_of(step, "sh=")); /* NOLINT(cert-env33-c) */
	else if (!strcmp(step, "perf"))
		open_perf((struct perf_event_attr){ 0 }, -1);
	else if (!strcmp(step, "perf-mapped"))
		map_perf();
	else if (!strcmp(step, "perf-sampling"))
		open_perf((struct perf_event_attr){ .sample_period = 100000 }, -1);
	else if (!strcmp(step, "pinned"))
		pinned = open_perf((struct perf_event_attr){ .pinned = 1, .disabled = 1 }, 1);
	else if (!strcmp(step, "start-pinned"))
		return ioctl(pinned, PERF_EVENT_IOC_ENABLE, 0);
	else if (!strcmp(step, "meddle"))
		meddle();
	else
		errx(2, "there is no step '%s'", step);
	return 0;
}

static void *take_steps(void *steps)
{
	for (char **step = steps; *step; step++) {
		if (!strcmp(*step, "thread") || !strcmp(*step, "fork") || !strcmp(*step, "exec"))
			exit(go_on_in(*step, step + 1));
		if (take_step(*step))
			errx(1, "the step '%s' failed", *step);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: bare-reader INDEX STEP...");
	setvbuf(stdout, NULL, _IONBF, 0);
	counter_name = argv[1];
	counter = strtoul(counter_name, NULL, 0);
	take_steps(argv + 2);
	return 0;
}
