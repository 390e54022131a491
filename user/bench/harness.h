/* SPDX-License-Identifier: MIT */
/* What the parts of the harness share. Functions that fail leave a sentence for upmu_error(). */
#ifndef UPMU_BENCH_HARNESS_H
#define UPMU_BENCH_HARNESS_H

#include <upmu/bench.h>

#include "arena.h"
#include "options.h"
#include "series.h"
#include "util/alloc.h"
#include "util/cpuinfo.h"

/* Metrics: three clocks in nanoseconds, then the events in the order named. */
enum {
	METRIC_WALL,
	METRIC_CPU,
	METRIC_GPU,
	METRIC_EVENTS,
	METRICS = METRIC_EVENTS + UPMU_MAX_EVENTS
};

struct upmu_metric {
	char *key; /* "real_time", "cycles:u" */
	char *event, *filter, *unit;
	char *missing; /* why it is not counted, or NULL */
	const char *source, *scope;
	int pass;
};

struct upmu_family {
	char *name;
	upmu_bench_fn *body, *setup, *teardown, *cleanup, *bare_loop, *bare_pause;
	int64_t *arg;
	size_t args;
	bool resident;
	char *mistake;
	struct upmu_family *next;
};

/* One call of a body. Times are in ns. */
struct upmu_reading {
	double total[METRICS]; /* NaN where nothing was counted */
	uint32_t flags[METRICS];
	uint64_t iterations, sections; /* a section is timed; pauses lie between them */
	double span; /* from the loop's start to its end, pauses included */
	double lost; /* how much of the span other programs took */
	double probe_ticks;
	double faults; /* page faults */
	double elsewhere; /* CPU time of other threads and children, until the body returned */
	double elsewhere_late; /* the part of that after the loop */
	bool switched; /* the thread left the CPU */
	bool slept; /* it did so of its own accord */
};

/* What the harness adds to a reading, by metric. */
struct upmu_overhead {
	upmu_bench_fn *bare_loop; /* it holds for the families that have this one */
	double fixed[METRICS], iteration[METRICS], pause[METRICS];
	double loop_ns; /* an iteration of an empty loop, at best */
	bool has_pause;
};

enum upmu_loop_state {
	LOOP_BEFORE,
	LOOP_TIMED,
	LOOP_PAUSED,
	LOOP_AFTER
};

/* Who did a benchmark's work: sums over its samples and long loops. */
struct upmu_work_split {
	double iterations, own_ns, elsewhere_ns;
	double unawaited_ns; /* the part of the last that the loop did not wait for */
};

struct upmu_bench {
	struct upmu_run *run;
	const struct upmu_family *family;
	char *name;
	int64_t arg;
	void *data;
	double items, bytes;
	char *reason; /* why it was skipped or failed */
	bool failed, set_up;

	enum upmu_loop_state state;
	bool wants_gpu;
	struct CUstream_st *stream;
	struct upmu_gpu *gpu;

	uint64_t batch; /* iterations in a sample */
	double batch_ns, setup_ns;
	double loop_ns;
	bool sleeps, takes_faults; /* some call did, so later ones are watched more closely */
	/* Per iteration, called back to back with no trim or eviction; NaN with no warm-up. */
	double steady_ns, steady_faults;
	double first_faults; /* in the first call of all */
	uint64_t long_iterations; /* of the last long loop */
	struct upmu_work_split split;
	/* In this pass: */
	uint32_t turns, clean_turns;
	double spent_ns;
	bool stable;

	struct upmu_series faults; /* of each sample */
	double sample_faults; /* their median */
	struct upmu_series *series; /* by metric */
	struct upmu_summary *summary;
	uint32_t marks; /* a bit for each enum upmu_mark */
};

/* Memory that is read to empty the CPU's caches, for cold runs. */
struct upmu_evictor {
	char *memory;
	size_t size;
};

struct upmu_warning {
	const char *code;
	const struct upmu_bench *bench; /* NULL if it concerns them all */
	char *message;
};

/* It lies in the arena, and so does all that a report reads through it, except summaries' values. */
struct upmu_run {
	struct upmu_bench_options options;
	const char *program;
	int pid;
	char *path[OUTPUTS]; /* where options.output led at the start */
	bool uses_stdout; /* one of them does, in place of the table */
	struct upmu_bench *bench;
	size_t benches;
	struct upmu_bench *current; /* the last whose code was called, while measuring lasts */
	const char *incomplete; /* why the run ended early, or NULL */
	const struct upmu_bench *culprit; /* or NULL */

	struct upmu_metric metric[METRICS];
	int metrics, passes, pass;
	struct upmu *counters; /* of this pass; NULL if it counts nothing */
	int slot[UPMU_MAX_EVENTS], slots; /* the metric of each of its events */
	uint32_t open_flags;
	bool additive[METRICS]; /* the loop's own count adds to the body's, and does not overlap */
	bool counts_interrupts[METRICS]; /* each interrupt or fault adds one, as on x86 */
	struct upmu_overhead *overhead; /* of this pass */
	size_t overheads;
	struct upmu_measure *measure;

	struct upmu_cpuinfo machine;
	struct upmu_evictor evictor;
	int cpu; /* -1 if not pinned */
	double tick_ns; /* 0 if ticks cannot be trusted, and wall time is CLOCK_MONOTONIC */
	double load[3];
	uint64_t start_ns;
	double least_probe_ticks;
	struct upmu_series speed; /* ns for a dependent add, from time to time */
	char *gpu_name;

	struct upmu_warning *warning;
	size_t warnings, early_warnings; /* those from before the first sample */
};

#define for_each_bench(b, run) \
	for (struct upmu_bench *b = (run)->bench; b && b < (run)->bench + (run)->benches; b++)

#endif
