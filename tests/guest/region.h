/* SPDX-License-Identifier: MIT */
/* What the library's guest programs share. Each runs one named case, and exits 1 if it fails. */
#ifndef UPMU_TESTS_REGION_H
#define UPMU_TESTS_REGION_H

#include <err.h>
#include <inttypes.h>
#include <linux/rseq.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <upmu.h>

#include "loop.h"

#ifdef __x86_64__
#define EMULATED_CPI 2
#else
#define EMULATED_CPI 1
#endif

struct test_case {
	const char *name;
	void (*run)(void);
};

static struct upmu_options options = { .size = sizeof(options) };
/* The exit status for success. A case that prints nothing is run with one that /bin/true lacks. */
static int success;
static const char *events = "cycles,instructions";

#define expect(actual, expected) expect_at(__LINE__, #actual, actual, expected)

static inline void expect_at(int line, const char *what, uint64_t actual, uint64_t expected)
{
	if (actual != expected)
		errx(1, "line %d: %s is %" PRIu64 " (%#" PRIx64 "), not %" PRIu64, line, what,
		     actual, actual, expected);
}

static inline void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to CPU %d", cpu);
}

/* Keeps other programs out of a per-core count. */
static inline void keep_the_core(void)
{
	struct sched_param priority = { .sched_priority = 99 };

	move_to(0);
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "cannot become a real-time thread");
}

static inline struct upmu *open_events(const char *list)
{
	struct upmu *u;
	int error = upmu_open(&u, list, &options);

	if (error)
		errx(1, "error %d: %s", -error, upmu_error());
	return u;
}

/* The number of the event instructions:u. */
static inline int instructions(const struct upmu *u)
{
	for (int i = 0; i < upmu_event_count(u); i++)
		if (strstr(upmu_event_name(u, i), "instructions") &&
		    !strcmp(upmu_event_filter(u, i), "u"))
			return i;
	errx(1, "this case needs the event instructions");
}

/* Whether a sample was disturbed by bad luck, and should be taken again. */
static inline bool unlucky(const struct upmu *u, const struct upmu_sample *s)
{
	static _Thread_local int in_a_row;
	uint32_t luck = upmu_scope(u) == UPMU_SCOPE_CORE ? UPMU_F_PREEMPTED : 0;

	if (upmu_source(u) == UPMU_SOURCE_PERF_MMAP)
		luck = UPMU_F_REPROGRAMMED;
	in_a_row = s->flags & luck ? in_a_row + 1 : 0;
	if (in_a_row > 20)
		errx(1, "every sample is flagged %#x", s->flags);
	return in_a_row;
}

/* A region around count instructions, which may be 0. It must be exact, with no flag. */
static inline void expect_exact(struct upmu *u, uint64_t count)
{
	volatile uint64_t n = count;
	struct upmu_sample s;

	do {
		if (count) {
			upmu_start(u, &s);
			LOOP(n);
			upmu_stop(u, &s);
			/* Differs from the other branch, so that the two share no code. */
			__asm__ __volatile__("nop");
		} else {
			upmu_start(u, &s);
			upmu_stop(u, &s);
		}
	} while (unlucky(u, &s));
	expect(s.flags & ~UPMU_F_MISSING, 0);
	expect(s.value[instructions(u)], count);
	for (int i = 0; i < upmu_event_count(u); i++) {
		bool cycles = !strcmp(upmu_event_name(u, i), "cycles");

		if (!strcmp(upmu_event_filter(u, i), "u") && !upmu_event_missing(u, i))
			expect(s.value[i], cycles ? count * EMULATED_CPI : count);
	}
}

static inline uint32_t source_named(const char *name)
{
	for (uint32_t source = 0; upmu_source_name(source); source++)
		if (!strcmp(name, upmu_source_name(source)))
			return source;
	errx(2, "no source is called %s", name);
}

/* A thread has one rseq area, so the library gets none. The C library must have left it free. */
static inline void take_rseq(void)
{
	static struct rseq area;

	if (syscall(SYS_rseq, &area, sizeof(area), 0, 0))
		err(1, "cannot register rseq");
}

static inline int run_cases(int argc, char **argv, const struct test_case *cases)
{
	const char *status = getenv("SUCCESS");

	if (status)
		success = (int)strtol(status, NULL, 10);
	for (int option; (option = getopt(argc, argv, "e:s:lmnctr")) != -1;) {
		if (option == '?')
			errx(2, "usage: [-e EVENTS] [-s SOURCE] [-lmnctr] CASE...");
		else if (option == 'r')
			take_rseq();
		else if (option == 'e')
			events = optarg;
		else if (option == 's')
			options.source = source_named(optarg);
		else if (option == 'l')
			options.flags |= UPMU_LEASE | UPMU_STOP_WATCHDOG;
		else if (option == 'm')
			options.flags |= UPMU_ALLOW_MISSING;
		else if (option == 'n')
			options.flags |= UPMU_NO_SYSCALLS;
		else
			options.scope = option == 'c' ? UPMU_SCOPE_CORE : UPMU_SCOPE_THREAD;
	}
	for (; optind < argc; optind++) {
		const struct test_case *found = cases;

		while (found->name && strcmp(found->name, argv[optind]) != 0)
			found++;
		if (!found->name)
			errx(2, "no case is called %s", argv[optind]);
		found->run();
	}
	return success;
}

#endif
