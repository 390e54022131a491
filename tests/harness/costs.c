// SPDX-License-Identifier: MIT
/* Benchmarks with a cost that a median of short samples on one thread would get wrong. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <upmu/bench.h>

#define PAGES 256

/* By the thread's own clock, so that it is the same work on any machine, however busy. */
static void burn(uint64_t ns)
{
	for (uint64_t end = upmu_thread_cpu_ns() + ns; upmu_thread_cpu_ns() < end;)
		upmu_clobber();
}

static void touch(char *memory, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		memory[i * getpagesize()] = 1;
	upmu_keep(memory);
}

UPMU_BENCH(scratch)
{
	/* As glibc would set them itself, had it freed a large block before. */
	mallopt(M_MMAP_THRESHOLD, 32 << 20);
	mallopt(M_TRIM_THRESHOLD, 64 << 20);
	UPMU_LOOP(b) {
		char *block = malloc((size_t)PAGES * getpagesize());

		touch(block, 0, PAGES);
		free(block);
		burn(300000);
	}
}

static char *map_pages(void)
{
	char *pages = mmap(NULL, (size_t)PAGES * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, (size_t)PAGES * getpagesize(), MADV_NOHUGEPAGE);
	return pages;
}

static void unmap_pages(char *pages)
{
	munmap(pages, (size_t)PAGES * getpagesize());
}

/* Each call faults its buffer in anew, which a long loop hardly notices. */
UPMU_BENCH(fresh_each_call)
{
	char *pages = map_pages();

	UPMU_LOOP(b) {
		touch(pages, 0, PAGES);
		burn(300000);
	}
	unmap_pages(pages);
}

/* These faults are the iteration's own. */
UPMU_BENCH(fresh_each_iteration)
{
	UPMU_LOOP(b) {
		char *pages = map_pages();

		touch(pages, 0, PAGES);
		unmap_pages(pages);
	}
}

static void map_table(struct upmu_bench *b)
{
	upmu_bench_set_data(b, map_pages());
}

static void unmap_table(struct upmu_bench *b)
{
	unmap_pages(upmu_bench_data(b));
}

/* It takes four batches to touch what the set-up mapped. */
UPMU_BENCH(fresh_each_turn, UPMU_ARGS(1, 2), UPMU_SETUP(map_table), UPMU_TEARDOWN(unmap_table))
{
	static size_t quarter;

	UPMU_LOOP(b) {
		quarter = (quarter + 1) % 4;
		touch(upmu_bench_data(b), quarter * PAGES / 4, (quarter + 1) * PAGES / 4);
		burn(300000);
	}
}

/* In these, an iteration takes 20 us, and on average 100 us. */
#define PERIOD 128
#define USUAL_NS 20000
#define RARE_NS (PERIOD * 4 * USUAL_NS)

UPMU_BENCH(rare_flush)
{
	static unsigned long count;

	UPMU_LOOP(b)
		burn(USUAL_NS + (++count % PERIOD ? 0 : RARE_NS));
}

/* No sample is long enough to meet it. */
UPMU_BENCH(rare_local)
{
	unsigned long count = 0;

	UPMU_LOOP(b)
		burn(USUAL_NS + (++count % PERIOD ? 0 : RARE_NS));
}

UPMU_BENCH(rare_sleep)
{
	static unsigned long count;

	UPMU_LOOP(b) {
		burn(USUAL_NS);
		if (++count % PERIOD == 0)
			usleep(RARE_NS / 1000);
	}
}

/* In these, an iteration has 2 ms of work done elsewhere. */
static void *work(void *unused)
{
	burn(2000000);
	return unused;
}

UPMU_BENCH(by_thread)
{
	pthread_t thread;

	UPMU_LOOP(b) {
		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
	}
}

UPMU_BENCH(by_child)
{
	UPMU_LOOP(b) {
		if (!fork())
			_exit(work(NULL) != NULL);
		wait(NULL);
	}
}

static int to_server[2], from_server[2];

/* The work is a grandchild's, and nobody waits for that before the tear-down. */
static void start_server(struct upmu_bench *b)
{
	char byte;

	if (pipe(to_server) || pipe(from_server))
		upmu_bench_fail(b, "no pipe");
	if (fork())
		return;
	close(to_server[1]);
	if (fork())
		_exit(wait(NULL) < 0);
	while (read(to_server[0], &byte, 1) == 1 && !work(NULL) &&
	       write(from_server[1], &byte, 1) == 1)
		continue;
	_exit(0);
}

static void stop_server(struct upmu_bench *b)
{
	(void)b;
	for (int i = 0; i < 2; i++) {
		close(to_server[i]);
		close(from_server[i]);
	}
	wait(NULL);
}

UPMU_BENCH(by_server, UPMU_SETUP(start_server), UPMU_TEARDOWN(stop_server))
{
	char byte = 0;

	UPMU_LOOP(b) {
		if (write(to_server[1], &byte, 1) != 1 || read(from_server[0], &byte, 1) != 1)
			upmu_bench_fail(b, "no server");
	}
}

static void *work_when_told(void *go)
{
	pthread_mutex_lock(go);
	pthread_mutex_unlock(go);
	return work(NULL);
}

/* The loop only asks for the work. */
UPMU_BENCH(by_background)
{
	pthread_mutex_t go = PTHREAD_MUTEX_INITIALIZER;
	pthread_t thread;

	pthread_mutex_lock(&go);
	pthread_create(&thread, NULL, work_when_told, &go);
	UPMU_LOOP(b)
		burn(300000);
	pthread_mutex_unlock(&go);
	pthread_join(thread, NULL);
}

static void prepare_in_child(struct upmu_bench *b)
{
	(void)b;
	if (!fork())
		_exit(work(NULL) != NULL);
	wait(NULL);
}

/* What a set-up has done for it is no part of the loop. */
UPMU_BENCH(by_itself, UPMU_SETUP(prepare_in_child))
{
	UPMU_LOOP(b)
		burn(300000);
}
