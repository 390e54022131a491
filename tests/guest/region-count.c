// SPDX-License-Identifier: MIT
/* Counts that must be exact, on whatever source the options give. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

#include "lib/macros.h"
#include "region.h"
#include "seccomp.h"

#define THREADS 8
#define MAX_EXTRA 1500
#define BOUNCES 200

/* Prints the source, the scope, and why any event is missing. */
static void describe(void)
{
	struct upmu *u = open_events(events);

	printf("%s %s\n", upmu_source_name(upmu_source(u)), upmu_scope_name(upmu_scope(u)));
	for (int i = 0; i < upmu_event_count(u); i++)
		if (upmu_event_missing(u, i))
			printf("missing %d: %s\n", i, upmu_event_missing(u, i));
	upmu_close(u);
}

static void passes(void)
{
	int pass[UPMU_MAX_EVENTS], count = upmu_plan_passes(events, &options, pass);

	if (count < 0)
		errx(1, "%s", upmu_error());
	printf("%d:", count);
	for (int i = 0; i < UPMU_MAX_EVENTS; i++)
		printf(" %d", pass[i]);
	putchar('\n');
}

/* However the caller names its handle and sample, the calls cost what was calibrated. */
static void callers(void)
{
	static struct {
		struct upmu *u;
		struct upmu_sample s[4];
	} kept;
	struct upmu_sample many[8], *heap = malloc(sizeof(*heap));
	uint64_t least[3] = { UPMU_INVALID, UPMU_INVALID, UPMU_INVALID };

	kept.u = open_events(events);
	for (int n = 0; heap && n < 8; n++) {
		const struct upmu_sample *taken[] = { &kept.s[3], &many[n], heap };
		volatile uint64_t count = 1000;

		upmu_start(kept.u, &kept.s[3]);
		LOOP(count);
		upmu_stop(kept.u, &kept.s[3]);
		upmu_start(kept.u, &many[n]);
		LOOP(count);
		upmu_stop(kept.u, &many[n]);
		upmu_start(kept.u, heap);
		LOOP(count);
		upmu_stop(kept.u, heap);
		for (int k = 0; k < 3; k++)
			if (taken[k]->value[instructions(kept.u)] < least[k])
				least[k] = taken[k]->value[instructions(kept.u)];
	}
	expect(least[0], 1000);
	expect(least[1], 1000);
	expect(least[2], 1000);
	upmu_close(kept.u);
	free(heap);
}

/* One handle, on each core in turn and back again. The first region counts too. */
static void exact(void)
{
	struct upmu *u = open_events(events);
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);

	for (int turn = 0; turn <= cpus; turn++) {
		move_to(turn % cpus);
		expect_exact(u, 0);
		for (uint64_t n = 4; n < 1000000; n = n * 7 + 2)
			expect_exact(u, n);
		expect_exact(u, 0);
	}
	upmu_close(u);
}

static void long_region(struct upmu *u, uint64_t count)
{
	volatile uint64_t n = count;
	struct upmu_sample s;

	do {
		upmu_start(u, &s);
		LONG_LOOP(n);
		upmu_stop(u, &s);
		/* Where cores differ, try again on one. */
		if (s.flags & UPMU_F_CORE_TYPE)
			move_to(sched_getcpu());
	} while (s.flags & UPMU_F_CORE_TYPE ||
		 (upmu_source(u) == UPMU_SOURCE_PERF_MMAP && unlucky(u, &s)));
	/* Kernel threads get a turn in so long a time, and add nothing to a user-mode count. */
	expect(s.flags & ~(upmu_scope(u) == UPMU_SCOPE_CORE ? UPMU_F_PREEMPTED : 0), 0);
	expect(s.value[instructions(u)], count);
}

static void wraps(void)
{
	struct upmu *u = open_events(events);

	keep_the_core();
	long_region(u, UINT64_C(1) << 26);
	long_region(u, (UINT64_C(3) << 32) + (1 << 22));
	expect_exact(u, 1000);
	upmu_close(u);
}

static void preset(int index, uint64_t value)
{
	int fd = open("/sys/module/preset/parameters/counter", O_WRONLY);

	if (fd < 0 || dprintf(fd, "%d %" PRIu64, index, value) < 0)
		err(1, "cannot set the counter");
	close(fd);
}

/* A region and a pair of reads, over the moment at which the counter reaches edge. */
static void cross(struct upmu *u, int i, uint64_t edge, uint64_t mask)
{
	volatile uint64_t n = 200000;
	uint64_t before, read;
	struct upmu_sample s;

	preset(upmu_event_index(u, i), (edge - n / 2) & mask);
	before = upmu_read_ordered(u, i);
	upmu_start(u, &s);
	LOOP(n);
	upmu_stop(u, &s);
	read = upmu_delta(u, i, before, upmu_read_ordered(u, i));
	expect(s.flags, 0);
	expect(s.value[i], n);
	expect(read > n && read < n + 2 * MAX_EXTRA, true);
	expect(upmu_delta(u, i, before, edge) < read - 2 * MAX_EXTRA, true);
}

/* Crosses each sign bit and wrap that the counter has, and prints its width. */
static void edges(void)
{
	static const uint64_t edge[] = { 1ULL << 31, 1ULL << 32, 1ULL << 47,
					 1ULL << 48, 1ULL << 63, 0 };
	struct upmu *u;
	uint64_t mask;
	int i;

	/* At a switch the module would notice these leaps, and give the core up. */
	keep_the_core();
	u = open_events(events);
	i = instructions(u);
	mask = upmu_delta(u, i, 1, 0);
	for (size_t at = 0; at < ARRAY_SIZE(edge) && edge[at] - 1 <= mask; at++)
		cross(u, i, edge[at], mask);
	printf("%d\n", __builtin_popcountll(mask));
	upmu_close(u);
}

#ifdef __x86_64__
/* The lab's event r149e occurs 2^20 times in each instruction. No region here takes 20 us. */
static void fast_event(void)
{
	struct upmu *u = open_events("r149e,instructions");
	struct upmu_sample s;

	keep_the_core();
	for (volatile uint64_t n = 2000; n < 10000; n += 1100) {
		do {
			upmu_start(u, &s);
			LOOP(n);
			upmu_stop(u, &s);
		} while (unlucky(u, &s));
		expect(s.flags, 0);
		expect(s.value[0], n << 20);
	}
	puts("exact");
	upmu_close(u);
}
#else
/* A counter that leaps stands in for an event that the lab's Arm cores are too slow to have. */
static void fast_event(void)
{
	struct upmu *u = open_events("instructions");
	const uint64_t leap = 2200000000;
	struct upmu_sample s;

	keep_the_core();
	preset(upmu_event_index(u, 0), 0);
	upmu_start(u, &s);
	preset(upmu_event_index(u, 0), leap);
	expect(upmu_stop(u, &s), 0);
	expect(s.value[0] > leap - 100 * MAX_EXTRA && s.value[0] < leap + 100 * MAX_EXTRA, true);
	puts("exact");
	upmu_close(u);
}
#endif

/* Prints each event's share of the first, in 255ths, over a loop. */
static void shares(void)
{
	struct upmu *u = open_events(events);
	volatile uint64_t n = 1000000;
	struct upmu_sample s;

	upmu_start(u, &s);
	LOOP(n);
	expect(upmu_stop(u, &s), 0);
	expect(s.value[0] >= n, true);
	for (int i = 1; i < upmu_event_count(u); i++)
		printf("%.0f\n", 255.0 * (double)s.value[i] / (double)s.value[0]);
	upmu_close(u);
}

/* Work whose counts are not known beforehand. Prints them, to be compared with another source's. */
static void collatz(void)
{
	struct upmu *u = open_events(events);
	struct upmu_sample s;

	keep_the_core();
	do {
		upmu_start(u, &s);
		for (uint32_t first = 1; first < 500; first++)
			for (volatile uint32_t n = first; n > 1;)
				n = n & 1 ? 3 * n + 1 : n / 2;
		upmu_stop(u, &s);
	} while (unlucky(u, &s));
	expect(s.flags, 0);
	for (int i = 0; i < upmu_event_count(u); i++)
		printf("%" PRIu64 "\n", s.value[i]);
	upmu_close(u);
}

/* Prints what a system call counts in each mode. */
static void system_call(void)
{
	struct upmu *u = open_events("instructions:u,instructions:k");
	struct upmu_sample s;

	keep_the_core();
	getppid();
	do {
		upmu_start(u, &s);
		getppid();
		upmu_stop(u, &s);
	} while (unlucky(u, &s));
	expect(s.flags, 0);
	printf("%" PRIu64 " %" PRIu64 "\n", s.value[0], s.value[1]);
	upmu_close(u);
}

static void nested(void)
{
	struct upmu *u = open_events(events);
	struct upmu_sample outer, inner;
	uint64_t extra[2];

	for (int round = 0; round < 2; round++) {
		volatile uint64_t n = 1000 + 5000 * round;

		do {
			upmu_start(u, &outer);
			LOOP(n);
			upmu_start(u, &inner);
			LOOP(n);
			upmu_stop(u, &inner);
			LOOP(n);
			upmu_stop(u, &outer);
		} while (unlucky(u, &outer) || unlucky(u, &inner));
		expect(outer.flags | inner.flags, 0);
		expect(inner.value[instructions(u)], n);
		extra[round] = outer.value[instructions(u)] - 3 * n;
	}
	/* The outer region includes the inner one's calls. */
	expect(extra[0] > 0 && extra[0] < MAX_EXTRA, true);
	expect(extra[1], extra[0]);
	upmu_close(u);
}

static __attribute__((noinline)) uint64_t read_around(const struct upmu *u, int i, uint64_t count)
{
	volatile uint64_t n = count;
	uint64_t before = upmu_read_ordered(u, i);

	LOOP(n);
	return upmu_delta(u, i, before, upmu_read_ordered(u, i));
}

static __attribute__((noinline)) uint64_t raw_around(uint32_t index, uint64_t count)
{
	volatile uint64_t n = count;
	uint64_t before = upmu_raw(index);

	LOOP(n);
	return (uint32_t)(upmu_raw(index) - before);
}

/* The unchecked tiers include their own cost, so compare two loops. A region vouches for them. */
static void reads(void)
{
	struct upmu *u = open_events(events);
	int i = instructions(u), index = upmu_event_index(u, i);
	uint64_t read, raw = 9000;
	struct upmu_sample s;

	expect(index >= 0, upmu_source(u) == UPMU_SOURCE_MODULE);
	read_around(u, i, 4);
	if (index >= 0)
		raw_around(index, 4);
	do {
		upmu_start(u, &s);
		read = read_around(u, i, 10000) - read_around(u, i, 1000);
		if (index >= 0)
			raw = raw_around(index, 10000) - raw_around(index, 1000);
		upmu_stop(u, &s);
	} while (unlucky(u, &s));
	expect(read, 9000);
	expect(raw, 9000);
	upmu_close(u);
}

/* From here on any system call but exit_group() is fatal. */
static void no_syscalls(void)
{
	struct upmu *u = open_events(events);

	move_to(0);
	forbid_syscalls();
	for (int round = 0; round < 100; round++)
		expect_exact(u, 1000);
	expect(read_around(u, instructions(u), 1000) >= 1000, true);
	_exit(success);
}

static void migrations(void)
{
	struct upmu *u = open_events("cpu-migrations");
	struct upmu_sample s;

	move_to(0);
	upmu_start(u, &s);
	move_to(1);
	move_to(0);
	expect(upmu_stop(u, &s), 0);
	printf("%" PRIu64 "\n", s.value[0]);
	upmu_close(u);
}

static pthread_barrier_t together;
static volatile int moves;

static void *count_own_loop(void *number)
{
	uint64_t own = *(const int *)number;

	for (int round = 0; round < 3; round++) {
		struct upmu *u;

		pthread_barrier_wait(&together);
		u = open_events(events);
		expect(upmu_scope(u), UPMU_SCOPE_THREAD);
		/* Longer than a time slice, with more threads than cores. */
		long_region(u, (20000 + 1000 * own) * LONG_LOOP_BLOCK);
		move_to((int)((own + round) % sysconf(_SC_NPROCESSORS_ONLN)));
		expect_exact(u, 1000 + 2 * own);
		upmu_close(u);
	}
	return NULL;
}

static void *move_about(void *thread)
{
	for (int cpu = 0;; cpu = !cpu) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		/* Runs on the CPU that the other is to leave, and so preempts it. */
		move_to(!cpu);
		usleep(100 + moves % 7);
		pthread_setaffinity_np(*(pthread_t *)thread, sizeof(set), &set);
		moves++;
	}
	return NULL;
}

/* Reads all the time while being moved between CPUs 0 and 1. Nothing may fault, or be wrong. */
static void bounced(void)
{
	pthread_t self = pthread_self(), mover;
	int right = 0, i;
	struct upmu *u;

	move_to(0);
	u = open_events(events);
	i = instructions(u);
	expect(pthread_create(&mover, NULL, move_about, &self), 0);
	while (moves < BOUNCES) {
		volatile uint64_t n = 10;
		struct upmu_sample s;

		upmu_start(u, &s);
		LOOP(n);
		if (!upmu_stop(u, &s)) {
			expect(s.value[i], n);
			right++;
		}
		for (int k = 0; k < 4 * upmu_event_count(u); k++)
			(void)upmu_read(u, k / 4);
	}
	expect(right > BOUNCES, true);
	puts("survived");
	exit(0);
}

/* Threads open at the same moment, and close while others still count. */
static void threads(void)
{
	pthread_t thread[THREADS];
	int number[THREADS];

	pthread_barrier_init(&together, NULL, THREADS);
	for (int t = 0; t < THREADS; t++) {
		number[t] = t;
		expect(pthread_create(&thread[t], NULL, count_own_loop, &number[t]), 0);
	}
	for (int t = 0; t < THREADS; t++)
		pthread_join(thread[t], NULL);
}

/* A lease lasts as long as its handles, and the next one may count something else. */
static void lease_again(void)
{
	struct upmu *first = open_events("cycles"), *second = open_events("cycles"), *other;

	upmu_close(first);
	expect(upmu_open(&other, "instructions", &options), (uint64_t)-EBUSY);
	puts(upmu_error());
	upmu_close(second);
	other = open_events("instructions");
	expect(upmu_source(other), UPMU_SOURCE_MODULE);
	expect_exact(other, 1000);
	upmu_close(other);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "describe", describe },
		{ "passes", passes },
		{ "exact", exact },
		{ "callers", callers },
		{ "wraps", wraps },
		{ "edges", edges },
		{ "fast-event", fast_event },
		{ "shares", shares },
		{ "bounced", bounced },
		{ "collatz", collatz },
		{ "system-call", system_call },
		{ "nested", nested },
		{ "reads", reads },
		{ "no-syscalls", no_syscalls },
		{ "migrations", migrations },
		{ "threads", threads },
		{ "lease-again", lease_again },
		{ NULL, NULL },
	};

	return run_cases(argc, argv, cases);
}
