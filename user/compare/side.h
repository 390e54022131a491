/* SPDX-License-Identifier: MIT */
/* What one file, or all the runs of one program, came to. A run is one process. */
#ifndef UPMU_COMPARE_SIDE_H
#define UPMU_COMPARE_SIDE_H

#include <stdbool.h>

#include "util/map.h"

/* Why a value cannot be taken as it stands. */
enum compare_flaw {
	FLAW_FLAGGED = 1 << 0, /* its samples were disturbed */
	FLAW_ELSEWHERE = 1 << 1, /* it leaves out work that other threads or processes did */
	FLAW_WAITED = 1 << 2, /* it may do so: the thread spent much of its time off the CPU */
	FLAW_TRIMMED = 1 << 3, /* it may hold the page faults that --reset light causes */
};

/* What one run found. Times are in ns. */
struct compare_value {
	size_t run;
	double value; /* NaN if there is none */
	double mean; /* NaN unless it holds a rare cost that the value leaves out */
	double iterations; /* that a counter may be the total of; NaN if they are not known */
	/* What interrupts can add to a count: in the run that they spared most, and in any run. */
	double slack, reach;
	unsigned int flaws;
	bool exact;
};

/* One metric of one benchmark. */
struct compare_series {
	char *name, *lower; /* as in the file, and in lower case */
	struct compare_value *value; /* by rising run; a run that lacks the metric has none */
	size_t values;
	bool time;
	bool counter; /* one of Google Benchmark's */
	bool namesake; /* another of the benchmark's metrics differs from it in case alone */
};

struct compare_benchmark {
	char *name;
	char *label; /* the name; or "NAME #2" for the second of several that share it */
	unsigned int ordinal; /* that number, or 0 */
	size_t runs, next_run; /* how many runs list it, and one past the last that does */
	bool failed; /* in some run or repetition */
	struct compare_series *series;
	size_t count;
	struct upmu_map by_name, by_lower;
};

/* Something that a run said of itself, kept once however many runs say it. */
struct compare_note {
	char *code, *message;
	char *benchmark; /* NULL for the whole run */
	size_t runs, next_run;
};

/* Starts zeroed but for its name. */
struct compare_side {
	const char *name;
	size_t runs; /* read so far, which is the number of the one being read */
	struct compare_benchmark *benchmark;
	struct compare_note *note;
	size_t benchmarks, notes;
	struct upmu_map by_name, by_note;
	struct upmu_map events; /* by a counter's name: whether it is an event's */
	char *model, *caches, *reset; /* NULL if not known */
	bool threads_pinned; /* a benchmark has other threads, and the harness kept to one CPU */
	bool rare_cost; /* the harness found one in some benchmark */
};

/* Each returns NULL if there is none. A NULL benchmark has no series. */
const struct compare_benchmark *compare_benchmark_find(const struct compare_side *side,
						       const struct compare_benchmark *like);
const struct compare_series *compare_series_find(const struct compare_benchmark *benchmark,
						 const char *name);
/* Whether the benchmark has a metric whose name differs from this one's in case alone. */
bool compare_has_namesake(const struct compare_benchmark *benchmark,
			  const struct compare_series *series);

/* These add to the run being read. A pointer lasts until the next of its kind is added. */
struct compare_benchmark *compare_benchmark_add(struct compare_side *side, const char *name,
						unsigned int ordinal);
struct compare_series *compare_series_add(struct compare_benchmark *benchmark, const char *name);
struct compare_value *compare_value_add(const struct compare_side *side,
					struct compare_series *series, double value);
/* Of the notes with one code and benchmark, the first message is kept. It takes over @message. */
void compare_note_add(struct compare_side *side, const char *code, const char *benchmark,
		      char *message);

/* Leaves it as it started. */
void compare_side_free(struct compare_side *side);

#endif
