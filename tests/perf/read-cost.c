// SPDX-License-Identifier: MIT
/*
 * What one read costs, in instructions and cycles. Usage: read-cost perf|module|lease
 *
 * Each way of reading runs in a loop inside a region, and an empty loop is taken off. A line of
 * output is a name, instructions, cycles and a filter, with tabs; or a name, "-" and a reason.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <upmu.h>

#ifdef WITH_LIBPERF
#include <perf/core.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#endif
#ifdef WITH_PAPI
#include <papi.h>
#endif

#define READS 200
#define RUNS 25
/* Every PMU has these, and the meter's two are among them. */
#define FOUR "cycles:uk,instructions:uk,cycles,instructions"

#ifdef __x86_64__
/* RCX is named so that setting up RDPMC's operand is counted each time. */
#define KEEP(value) __asm__ __volatile__("" : : "r"(value) : "memory", "rcx")
#define USER_READ 0
#define CYCLE_COUNTER(u) upmu_event_index(u, 0)
#else
#define KEEP(value) __asm__ __volatile__("" : : "r"(value) : "memory")
#define USER_READ 2
#define CYCLE_COUNTER(u) 31
#endif

static struct upmu_options options = { .size = sizeof(options) };
static struct upmu *meter;

/* The cheapest of several runs, for the whole loop. */
#define LOOP_COST(cost, read)                                                               \
	do {                                                                                \
		struct upmu_sample run;                                                     \
                                                                                            \
		(cost)[0] = (cost)[1] = UPMU_INVALID;                                       \
		for (int runs = 0; runs < RUNS; runs++) {                                   \
			upmu_start(meter, &run);                                            \
			_Pragma("GCC unroll 1") for (int n = 0; n < READS; n++) KEEP(read); \
			if (!upmu_stop(meter, &run))                                        \
				keep_least(cost, run.value);                                \
		}                                                                           \
	} while (0)

#define MEASURE(name, read)            \
	do {                           \
		uint64_t cost[2];      \
                                       \
		LOOP_COST(cost, read); \
		report(name, cost);    \
	} while (0)

static void keep_least(uint64_t *cost, const uint64_t *value)
{
	for (int i = 0; i < 2; i++)
		cost[i] = value[i] < cost[i] ? value[i] : cost[i];
}

static void unavailable(const char *name, const char *why)
{
	printf("%s\t-\t%s\n", name, why);
}

static void report(const char *name, const uint64_t *cost)
{
	uint64_t empty[2];

	LOOP_COST(empty, 0);
	if (cost[0] == UPMU_INVALID || empty[0] == UPMU_INVALID)
		unavailable(name, "every run was disturbed");
	else
		printf("%s\t%.0f\t%.0f\t%s\n", name, ((double)cost[1] - (double)empty[1]) / READS,
		       ((double)cost[0] - (double)empty[0]) / READS, upmu_event_filter(meter, 0));
}

static struct upmu *open_from(enum upmu_source source, const char *events)
{
	struct upmu *u;

	options.source = source;
	return upmu_open(&u, events, &options) ? NULL : u;
}

static __attribute__((noinline)) void measure_read(const char *name, const struct upmu *u)
{
	MEASURE(name, upmu_read(u, 0));
}

static __attribute__((noinline)) void measure_region(const char *name, struct upmu *u)
{
	struct upmu_sample s;

	MEASURE(name, (upmu_start(u, &s), upmu_stop(u, &s)));
}

static void measure_module(void)
{
	struct upmu *one = open_from(UPMU_SOURCE_MODULE, "cycles:uk");
	struct upmu *four = open_from(UPMU_SOURCE_MODULE, FOUR);
	struct upmu *mixed = open_from(UPMU_SOURCE_MODULE, FOUR ",ticks");
	int index;

	if (!one || !four || !mixed)
		errx(1, "%s", upmu_error());
	index = CYCLE_COUNTER(one);
	if (index == upmu_event_index(one, 0))
		MEASURE("upmu_raw", upmu_raw(index));
	else
		unavailable("upmu_raw", "cycles are not on the cycle counter");
	measure_read("upmu_read", one);
	measure_region("upmu_start + upmu_stop, 1 event", one);
	measure_region("upmu_start + upmu_stop, 4 events", four);
	measure_region("upmu_start + upmu_stop, 4 events and ticks", mixed);
	upmu_close(one);
	upmu_close(four);
	upmu_close(mixed);
}

static void measure_source(enum upmu_source source)
{
	struct upmu *u = open_from(source, "instructions");
	char read[64], region[64];

	snprintf(read, sizeof(read), "upmu_read, %s", upmu_source_name(source));
	snprintf(region, sizeof(region), "upmu_start + upmu_stop, 1 event, %s",
		 upmu_source_name(source));
	if (!u) {
		unavailable(read, upmu_error());
		return;
	}
	measure_read(read, u);
	measure_region(region, u);
	upmu_close(u);
}

static struct perf_event_attr peer_attr = {
	.size = sizeof(peer_attr),
	.type = PERF_TYPE_HARDWARE,
	.config = PERF_COUNT_HW_INSTRUCTIONS,
	.config1 = USER_READ,
	.exclude_kernel = 1,
	.exclude_hv = 1,
};

/* The least that perf's page allows. On arm64 the counter is taken to be a known one. */
static inline __attribute__((always_inline)) uint64_t
page_loop(const volatile struct perf_event_mmap_page *page, uint32_t counter)
{
	uint32_t lock;
	int64_t count;

	do {
		uint32_t index;

		lock = page->lock;
		index = page->index;
		count = page->offset;
		if (page->cap_user_rdpmc && index) {
			unsigned int shift = 64 - page->pmc_width;

			count += (int64_t)(upmu_raw(USER_READ ? counter : index - 1) << shift) >>
				 shift;
		}
	} while (page->lock != lock);
	return count;
}

static void measure_perf(void)
{
	int fd = (int)syscall(SYS_perf_event_open, &peer_attr, 0, -1, -1, 0);
	const volatile struct perf_event_mmap_page *page;
	uint64_t count;

	if (fd < 0)
		err(1, "perf_event_open");
	MEASURE("perf read(2)", read(fd, &count, sizeof(count)));
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED && page->cap_user_rdpmc && page->index)
		MEASURE("perf page, inlined by hand", page_loop(page, 0));
	else
		unavailable("perf page, inlined by hand", "perf allows no user reads");
	if (page != MAP_FAILED)
		munmap((void *)page, getpagesize());
	close(fd);
}

#ifdef WITH_LIBPERF
static int say_nothing(enum libperf_print_level level, const char *format, va_list args)
{
	(void)level;
	(void)format;
	(void)args;
	return 0;
}

static void measure_libperf(void)
{
	struct perf_thread_map *self = perf_thread_map__new_dummy();
	struct perf_counts_values counts;
	struct perf_evsel *event;

	libperf_init(say_nothing);
	perf_thread_map__set_pid(self, 0, 0);
	event = perf_evsel__new(&peer_attr);
	if (perf_evsel__open(event, NULL, self) || perf_evsel__mmap(event, 0))
		errx(1, "libperf cannot open and map an event");
	MEASURE("libperf", perf_evsel__read(event, 0, 0, &counts));
	perf_evsel__munmap(event);
	perf_evsel__close(event);
	perf_evsel__delete(event);
	perf_thread_map__put(self);
}
#else
static void measure_libperf(void)
{
	unavailable("libperf", "built without it");
}
#endif

#ifdef WITH_PAPI
static void measure_papi(void)
{
	int set = PAPI_NULL;
	long long count;

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
	    PAPI_add_event(set, PAPI_TOT_INS) || PAPI_start(set)) {
		unavailable("PAPI_read", "PAPI cannot count on this CPU");
		return;
	}
	MEASURE("PAPI_read", PAPI_read(set, &count));
	PAPI_stop(set, &count);
	PAPI_shutdown();
}
#else
static void measure_papi(void)
{
	unavailable("PAPI_read", "built without it");
}
#endif

int main(int argc, char **argv)
{
	int perf = argc == 2 && !strcmp(argv[1], "perf");
	cpu_set_t here;

	if (argc == 2 && !strcmp(argv[1], "lease"))
		options.flags = UPMU_LEASE | UPMU_STOP_WATCHDOG;
	else if (!perf && (argc != 2 || strcmp(argv[1], "module") != 0))
		errx(2, "usage: read-cost perf|module|lease");
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);

	meter = perf ? open_from(UPMU_SOURCE_PERF_READ, "cycles:uk,instructions:uk") :
		       open_from(UPMU_SOURCE_MODULE, FOUR);
	if (!meter && perf)
		meter = open_from(UPMU_SOURCE_PERF_READ, "cycles,instructions");
	if (!meter)
		errx(77, "%s", upmu_error());
	if (perf) {
		measure_source(UPMU_SOURCE_PERF_MMAP);
		measure_source(UPMU_SOURCE_PERF_READ);
		measure_perf();
		measure_libperf();
		measure_papi();
	} else {
		measure_module();
	}
	upmu_close(meter);
	return 0;
}
