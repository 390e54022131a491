// SPDX-License-Identifier: MIT
/* Benchmarks whose right results are known. Tests choose among them with --filter. */
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <upmu/bench.h>

#include "../guest/seccomp.h"
#include "bench/harness.h"

static void multiply(int64_t times)
{
	uint64_t x = 3;

	for (int64_t i = 0; i < times; i++) {
		x *= x;
		upmu_hide(x);
	}
}

static void work(struct upmu_bench *b)
{
	int64_t times = 100 + upmu_bench_arg(b);

	upmu_bench_items(b, 4);
	upmu_bench_bytes(b, 1024);
	UPMU_LOOP(b)
		multiply(times);
}

UPMU_BENCH(work, UPMU_RANGE(0, 100, 8), UPMU_STEPS(100, 125, 10), UPMU_ARGS(-5, 8))
{
	work(b);
}

UPMU_BENCH(empty)
{
	UPMU_LOOP(b) {
	}
}

UPMU_BENCH(sleeps)
{
	UPMU_LOOP(b)
		usleep(2000);
}

UPMU_BENCH(sleeps_untimed)
{
	UPMU_LOOP(b) {
		upmu_bench_pause(b);
		usleep(20000);
		upmu_bench_resume(b);
	}
}

static void touch(char *pages, long first, long end)
{
	for (long i = first; i < end; i++)
		pages[i * sysconf(_SC_PAGESIZE)] = 1;
	upmu_keep(pages);
}

/* Faults in $PAGES (3) pages while it is measured, and five while it is not. */
UPMU_BENCH(faults)
{
	static char *pages;
	const char *wanted = getenv("PAGES");
	long count = 5 + (wanted ? strtol(wanted, NULL, 10) : 3);
	size_t size = count * sysconf(_SC_PAGESIZE);

	if (!pages)
		pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);
	UPMU_LOOP(b) {
		upmu_bench_pause(b);
		madvise(pages, size, MADV_DONTNEED);
		touch(pages, 0, 5);
		upmu_bench_resume(b);
		touch(pages, 5, count);
	}
}

static void tell(struct upmu_bench *b, const char *what)
{
	printf("%s %" PRId64 "\n", what, upmu_bench_arg(b));
}

static void set_up(struct upmu_bench *b)
{
	upmu_bench_set_data(b, calloc(1, sizeof(long)));
	tell(b, "setup");
}

static void clean_up(struct upmu_bench *b)
{
	tell(b, "cleanup");
}

static void tear_down(struct upmu_bench *b)
{
	printf("teardown %" PRId64 " after %ld\n", upmu_bench_arg(b), *(long *)upmu_bench_data(b));
	free(upmu_bench_data(b));
}

static void count(struct upmu_bench *b)
{
	long *iterations = upmu_bench_data(b);

	tell(b, "body");
	UPMU_LOOP(b)
		++*iterations;
}

UPMU_BENCH(hooks, UPMU_ARGS(1, 2), UPMU_SETUP(set_up), UPMU_CLEANUP(clean_up),
	   UPMU_TEARDOWN(tear_down))
{
	count(b);
}

UPMU_BENCH(resident, UPMU_ARGS(1, 2), UPMU_SETUP(set_up), UPMU_TEARDOWN(tear_down), UPMU_RESIDENT)
{
	count(b);
}

static bool trimmed;

/* The harness finds this one before the C library's. */
__attribute__((visibility("default"))) int malloc_trim(size_t pad)
{
	(void)pad;
	trimmed = true;
	return 0;
}

/* Says what --reset did. An eviction reads the evictor's memory, and so brings back a page of it. */
UPMU_BENCH(resets)
{
	const struct upmu_evictor *evictor = &b->run->evictor;
	size_t size = sysconf(_SC_PAGESIZE);
	unsigned char evicted = 0;
	char *page = NULL;

	if (evictor->memory) {
		page = (char *)evictor->memory + evictor->size - size;
		page -= (uintptr_t)page % size;
		madvise(page, size, MADV_DONTNEED);
	}
	UPMU_LOOP(b) {
		if (page)
			mincore(page, size, &evicted);
	}
	printf("body%s%s\n", trimmed ? " trimmed" : "", evicted & 1 ? " evicted" : "");
	trimmed = false;
}

UPMU_BENCH(on_gpu)
{
	upmu_bench_gpu(b, NULL);
	work(b);
}

UPMU_BENCH(affinity)
{
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	printf("%d allowed, on %d\n", CPU_COUNT(&allowed), sched_getcpu());
	work(b);
}

static void *helper(void *unused)
{
	multiply(3000000);
	return unused;
}

UPMU_BENCH(threads)
{
	pthread_t thread;

	UPMU_LOOP(b) {
		pthread_create(&thread, NULL, helper, NULL);
		pthread_join(thread, NULL);
	}
}

UPMU_BENCH(moves)
{
	if (access("sub", F_OK) == 0 && chdir("sub"))
		upmu_bench_fail(b, "cannot enter sub");
	work(b);
}

UPMU_BENCH(skips)
{
	upmu_bench_skip(b, "no <such> device");
}

UPMU_BENCH(bad_break)
{
	UPMU_LOOP(b)
		break;
}

UPMU_BENCH(bad_loopless)
{
	upmu_bench_items(b, 1);
}

UPMU_BENCH(bad_twice)
{
	work(b);
	work(b);
}

UPMU_BENCH(bad_resume)
{
	UPMU_LOOP(b)
		upmu_bench_resume(b);
}

static __attribute__((constructor)) void refuse_pinning(void)
{
	if (getenv("NO_PINNING"))
		deny_syscall(SYS_sched_setaffinity);
}

/* $NAME is one more benchmark, whose range has the factor $FACTOR. */
static __attribute__((constructor)) void add_named(void)
{
	const char *name = getenv("NAME"), *factor = getenv("FACTOR");

	if (name)
		upmu_family_range(upmu_bench_add(name, work), 1, 64,
				  factor ? strtol(factor, NULL, 10) : 8);
}
