// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../guest/loop.h"
#include "lib/macros.h"
#include "stress.h"

#define MAX_THREADS 3
#define NESTED 4
/* A region holds a few moves, and one system call, beside its loop. */
#define MAX_EXTRA_INSTRUCTIONS 16

#ifdef __x86_64__
#define CYCLES_PER_INSTRUCTION 2
#else
#define CYCLES_PER_INSTRUCTION 1
#endif

struct reader {
	pthread_t thread;
	uint64_t seed;
	const char *events;
	struct upmu_options options;
};

/* The same instructions run whichever system call this names. */
struct work {
	uint64_t instructions;
	long call, argument[3];
};

struct observation {
	struct upmu_sample sample;
	uint64_t instructions, wall_ns, thread_ns;
	bool suspended, preempted;
};

static inline void call_kernel(const struct work *work)
{
#ifdef __x86_64__
	long result = work->call;

	__asm__ __volatile__("syscall"
			     : "+a"(result)
			     : "D"(work->argument[0]), "S"(work->argument[1]),
			       "d"(work->argument[2])
			     : "rcx", "r11", "memory");
#else
	__asm__ __volatile__("mov x8, %0; ldp x0, x1, [%1]; ldr x2, [%1, #16]; svc #0"
			     :
			     : "r"(work->call), "r"(work->argument)
			     : "x0", "x1", "x2", "x8", "memory");
#endif
}

__attribute__((noinline)) static void measure(struct upmu *u, const struct work *work,
					      struct upmu_sample *sample)
{
	volatile uint64_t half = work->instructions / 2;

	upmu_start(u, sample);
	LOOP(half);
	call_kernel(work);
	LOOP(half);
	upmu_stop(u, sample);
}

static long preemptions(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

static void observe(struct upmu *u, struct observation *seen)
{
	const struct timespec nap = { .tv_nsec = random_below(3000000) };
	const unsigned long mask = 1 + random_below((1U << board->cpus) - 1);
	const struct work choices[] = {
		{ .call = SYS_nanosleep, .argument = { (long)&nap } },
		{ .call = SYS_sched_setaffinity, .argument = { 0, sizeof(mask), (long)&mask } },
		{ .call = SYS_sched_yield },
		{ .call = SYS_getppid },
		{ .call = SYS_getppid },
	};
	struct work work = choices[random_below(ARRAY_SIZE(choices))];
	unsigned int suspends = board->suspends.ended;
	long before = preemptions();

	seen->instructions = work.instructions =
		4ULL * (1000 + random_below(one_in(50) ? 500000 : 10000));
	seen->wall_ns = upmu_ticks_ordered();
	seen->thread_ns = upmu_thread_cpu_ns();
	measure(u, &work, &seen->sample);
	seen->thread_ns = upmu_thread_cpu_ns() - seen->thread_ns;
	seen->wall_ns = (uint64_t)upmu_ticks_to(upmu_ticks_ordered() - seen->wall_ns, UPMU_NS);
	seen->suspended = board->suspends.begun != suspends;
	seen->preempted = preemptions() != before;
}

static bool counts_instructions(const char *name)
{
	return !strcmp(name, "instructions") || !strcmp(name, "r0008") || !strcmp(name, "r00c0");
}

/* The first sample fixes the few extra instructions; every other must agree to the last one. */
static bool exactly_right(const struct observation *seen, uint64_t value, uint64_t per_instruction)
{
	long extra = (long)(value / per_instruction - seen->instructions), known = 0;

	if (value % per_instruction || extra < 1 || extra > MAX_EXTRA_INSTRUCTIONS)
		return false;
	/* The freezer makes a sleep start again, which repeats an instruction. */
	if (seen->suspended)
		return true;
	return atomic_compare_exchange_strong(&board->extra_instructions, &known, extra) ||
	       known == extra;
}

/*
 * A cycle is a nanosecond of the host's time, and no host emulates 32 instructions in one. CPU time
 * is no bound for a preempted thread: Linux stops charging it when another CPU asks for the switch.
 */
static bool within_bounds(const struct observation *seen, uint64_t value, uint64_t overhead)
{
	uint64_t limit = seen->preempted ? seen->wall_ns : MIN(seen->thread_ns, seen->wall_ns);

	return value <= limit + limit / 100 && value + overhead >= seen->instructions / 32;
}

static void complain(struct upmu *u, int i, const char *what, const struct observation *seen)
{
	fault("%s: %s %" PRIu64 ", flags %#x, from %s per %s; %" PRIu64 " instructions in the "
	      "loops, %ld beside; %" PRIu64 " ns, %" PRIu64 " on a CPU%s",
	      what, upmu_event_name(u, i), seen->sample.value[i], seen->sample.flags,
	      upmu_source_name(upmu_source(u)), upmu_scope_name(upmu_scope(u)), seen->instructions,
	      (long)board->extra_instructions, seen->wall_ns, seen->thread_ns,
	      seen->suspended ? "; across a suspend" : "");
}

static void check(struct upmu *u, const struct observation *seen)
{
	struct tally *tally = &board->samples[upmu_source(u)][upmu_scope(u)];
	const struct upmu_sample *sample = &seen->sample;

	atomic_fetch_add(sample->flags ? &tally->flagged : &tally->trusted, 1);
	for (int i = 0; i < upmu_event_count(u); i++) {
		int scale = counts_instructions(upmu_event_name(u, i)) ? 1 : CYCLES_PER_INSTRUCTION;

		if (sample->invalid >> i & 1) {
			if (!sample->flags)
				complain(u, i, "invalid with no flag", seen);
		} else if (board->exact ?
				   !exactly_right(seen, sample->value[i], scale) :
				   !within_bounds(seen, sample->value[i], upmu_overhead(u, i))) {
			complain(u, i, "wrong and not marked", seen);
		}
	}
}

/* Counts only go up, so a region holds at least as much as those inside it. */
static void read_nested(struct upmu *u)
{
	uint64_t inside[UPMU_MAX_EVENTS] = { 0 };
	struct observation outer = { 0 }, inner;

	upmu_start(u, &outer.sample);
	for (int n = 0; n < NESTED; n++) {
		observe(u, &inner);
		check(u, &inner);
		for (int i = 0; !inner.sample.flags && i < upmu_event_count(u); i++)
			inside[i] += inner.sample.value[i];
	}
	upmu_stop(u, &outer.sample);
	for (int i = 0; !outer.sample.flags && i < upmu_event_count(u); i++) {
		if (outer.sample.value[i] < inside[i])
			complain(u, i, "less than the regions inside", &outer);
	}
}

static void *read_samples(void *argument)
{
	const struct reader *reader = argument;
	struct upmu *u;

	random_seed(reader->seed);
	if (upmu_open(&u, reader->events, &reader->options) < 0) {
		board->refused_readers++;
		if (!strstr(upmu_error(), "; "))
			fault("upmu_open() gave no cure: %s", upmu_error());
		return NULL;
	}
	board->opened_readers++;
	for (unsigned int left = 1 + random_below(one_in(4) ? 100 : 10); left; left--)
		read_nested(u);
	/* Or else the descriptor goes with the process. */
	if (!one_in(4))
		upmu_close(u);
	return NULL;
}

void choose_events(struct upmu_events *events)
{
	int first = (int)random_below(board->known.count);

	events->count = 1 + (int)random_below(board->known.count);
	for (int i = 0; i < events->count; i++)
		events->event[i] = board->known.event[(first + i) % board->known.count];
}

/* Returns in the child. The holder stays to pass on how the child ended. */
static void inherit_lease(const struct upmu_events *events)
{
	const struct upmu_request request = { .events = events, .stop_watchdog = true };
	pid_t child;
	int status;

	if (upmu_control_lease(&request, -1) < 0)
		_exit(0);
	child = fork();
	if (!child)
		return;
	if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
		raise(WTERMSIG(status));
	_exit(0);
}

void run_reader(enum reader_kind kind)
{
	struct upmu_options options = { .size = sizeof(options), .source = UPMU_SOURCE_MODULE };
	unsigned int threads = one_in(4) ? 1 + random_below(MAX_THREADS) : 1;
	struct reader readers[MAX_THREADS];
	struct upmu_events events;
	char list[128];
	int used = 0;

	choose_events(&events);
	for (int i = 0; i < events.count; i++)
		used += snprintf(list + used, sizeof(list) - used, "%s%.20s", i ? "," : "",
				 events.event[i].name);
	if (kind == READ_LEASE)
		options.flags = UPMU_LEASE | UPMU_STOP_WATCHDOG;
	if (kind == READ_PERF)
		options.source = one_in(2) ? UPMU_SOURCE_PERF_MMAP : UPMU_SOURCE_PERF_READ;
	if (kind == READ_INHERITED)
		inherit_lease(&events);
	if ((kind == READ_MACHINE || kind == READ_INHERITED) && setuid(NOBODY))
		fault("setuid: %s", strerror(errno));

	for (unsigned int i = 0; i < threads; i++)
		readers[i] = (struct reader){ .seed = random_next(),
					      .events = list,
					      .options = options };
	for (unsigned int i = 1; i < threads; i++)
		pthread_create(&readers[i].thread, NULL, read_samples, &readers[i]);
	read_samples(&readers[0]);
	for (unsigned int i = 1; i < threads; i++)
		pthread_join(readers[i].thread, NULL);
	_exit(0);
}
