// SPDX-License-Identifier: MIT
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "measure.h"
#include "overhead.h"

#define REPEATS 7
#define LONG_RUN 1025
#define PAUSES 16
#define FAULTS 16

#ifdef __x86_64__
#define ADD "add %0, %0\n"
#else
#define ADD "add %0, %0, %0\n"
#endif
#define FOUR_ADDS ADD ADD ADD ADD

static void four_adds(struct upmu_bench *b)
{
	uint64_t x = 1;

	UPMU_LOOP(b)
		__asm__ __volatile__(FOUR_ADDS : "+r"(x) : : "cc");
}

static void eight_adds(struct upmu_bench *b)
{
	uint64_t x = 1;

	UPMU_LOOP(b)
		__asm__ __volatile__(FOUR_ADDS FOUR_ADDS : "+r"(x) : : "cc");
}

static __attribute__((noinline)) void touch_pages(struct upmu_bench *b, int flags)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, FAULTS * page, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
	volatile char *next = upmu_xalloc_check(pages == MAP_FAILED ? NULL : pages);

	UPMU_LOOP(b) {
		*next = 1;
		next += page;
	}
	munmap(pages, FAULTS * page);
}

/* These two run the same instructions, and the first takes a page fault in each iteration. */
static void touch_new_pages(struct upmu_bench *b)
{
	touch_pages(b, 0);
}

static void touch_old_pages(struct upmu_bench *b)
{
	touch_pages(b, MAP_POPULATE);
}

/* The median totals of a body, where 0 stands for what is not counted. Returns the least time. */
static double median_totals(struct upmu_run *run, upmu_bench_fn *body, uint64_t iterations,
			    double *total)
{
	struct upmu_bench probe = { .run = run };
	double value[METRICS][REPEATS];
	size_t count[METRICS] = { 0 };
	double least = INFINITY;

	upmu_measure_call(&probe, body, 1, false);
	for (int i = 0; i < REPEATS; i++) {
		struct upmu_reading reading = upmu_measure_call(&probe, body, iterations, false);

		for (int m = 0; m < METRICS; m++) {
			if (!isnan(reading.total[m]))
				value[m][count[m]++] = reading.total[m];
		}
		least = fmin(least, reading.total[METRIC_WALL]);
	}
	for (int m = 0; m < METRICS; m++)
		total[m] = count[m] ? upmu_stats_median(value[m], count[m]) : 0;
	return least;
}

/* Splits a body's totals into a first iteration and each further one. Returns the latter's time. */
static double measure_slope(struct upmu_run *run, upmu_bench_fn *body, double *first, double *each)
{
	double least = median_totals(run, body, 1, first);

	least = median_totals(run, body, LONG_RUN, each) - least;
	for (int m = 0; m < METRICS; m++)
		each[m] = (each[m] - first[m]) / (LONG_RUN - 1);
	return least / (LONG_RUN - 1);
}

/* With a loop cost of c that shows, twice (4 + c) less (8 + c) leaves c. One that hides leaves 0. */
void upmu_overhead_start_pass(struct upmu_run *run)
{
	double first[METRICS], bare[METRICS], four[METRICS], eight[METRICS];
	double faulting[METRICS], mapped[METRICS];

	run->overheads = 0;
	if (!run->counters)
		return;
	measure_slope(run, upmu_bare_loop_, first, bare);
	measure_slope(run, four_adds, first, four);
	measure_slope(run, eight_adds, first, eight);
	median_totals(run, touch_new_pages, FAULTS, faulting);
	median_totals(run, touch_old_pages, FAULTS, mapped);
	for (int i = 0; i < run->slots; i++) {
		int m = run->slot[i];

		run->additive[m] = *run->metric[m].filter && bare[m] >= 0.5 &&
				   fabs(2 * four[m] - eight[m] - bare[m]) <= bare[m] / 4;
		/* An interrupt cannot be had at will, but a counter treats it as it does a fault. */
		run->counts_interrupts[m] =
			run->additive[m] && faulting[m] - mapped[m] >= FAULTS / 2.0;
	}
}

static void measure_loop(struct upmu_run *run, upmu_bench_fn *bare_loop,
			 struct upmu_overhead *overhead)
{
	overhead->bare_loop = bare_loop;
	overhead->loop_ns = measure_slope(run, bare_loop, overhead->fixed, overhead->iteration);
	for (int m = 0; m < METRICS; m++) {
		overhead->iteration[m] = run->additive[m] ? round(overhead->iteration[m]) : 0;
		overhead->fixed[m] -= overhead->iteration[m];
	}
}

static void measure_pause(struct upmu_run *run, upmu_bench_fn *bare_pause,
			  struct upmu_overhead *overhead)
{
	double one[METRICS], more[METRICS];

	median_totals(run, bare_pause, 1, one);
	median_totals(run, bare_pause, 1 + PAUSES, more);
	for (int m = 0; m < METRICS; m++) {
		double each = fmax((more[m] - one[m]) / PAUSES - overhead->iteration[m], 0);

		overhead->pause[m] = run->additive[m] ? round(each) : each;
	}
	overhead->has_pause = true;
}

void upmu_overhead_remove(const struct upmu_overhead *overhead, struct upmu_reading *reading)
{
	double *total = reading->total, sections = (double)reading->sections;

	for (int m = 0; m < METRICS; m++) {
		total[m] -= overhead->fixed[m] + overhead->pause[m] * (sections - 1) +
			    overhead->iteration[m] * (double)reading->iterations;
		if (total[m] < 0)
			total[m] = 0;
	}
	/*
	 * The CPU clock is a system call, and far coarser than the wall clock. A thread that never
	 * left the CPU used its wall time, unless the two differ by more than that coarseness.
	 */
	if (total[METRIC_WALL] - total[METRIC_CPU] <
	    (reading->switched ? 0 : overhead->fixed[METRIC_CPU] * sections))
		total[METRIC_CPU] = total[METRIC_WALL];
}

struct upmu_overhead *upmu_overhead_learn(struct upmu_bench *b)
{
	struct upmu_run *run = b->run;
	struct upmu_bench probe = { .run = run };
	struct upmu_overhead *overhead;

	for (size_t i = 0; i < run->overheads; i++) {
		if (run->overhead[i].bare_loop == b->family->bare_loop)
			return &run->overhead[i];
	}
	/* The loader binds the program's calls of the harness now, and not in its first sample. */
	upmu_measure_call(&probe, b->family->bare_pause, 1, false);
	overhead = APPEND(run->overhead, run->overheads);
	measure_loop(run, b->family->bare_loop, overhead);
	return overhead;
}

void upmu_overhead_take_off(struct upmu_bench *b, struct upmu_overhead *overhead,
			    struct upmu_reading *reading)
{
	if (reading->sections > 1 && !overhead->has_pause)
		measure_pause(b->run, b->family->bare_pause, overhead);
	b->loop_ns = overhead->loop_ns;
	upmu_overhead_remove(overhead, reading);
}

void upmu_overhead_note_speed(struct upmu_run *run)
{
	struct upmu_bench probe = { .run = run };
	struct upmu_reading reading = upmu_measure_call(&probe, eight_adds, 4096, false);

	ARENA_APPEND(run->speed.point, run->speed.count,
		     (struct upmu_point){ .value = reading.total[METRIC_WALL] / (8 * 4096),
					  .flags = reading.flags[METRIC_WALL] });
}
