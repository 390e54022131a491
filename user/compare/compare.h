/* SPDX-License-Identifier: MIT */
/* The parts of "upmu compare". Functions that fail leave a sentence for upmu_error(). */
#ifndef UPMU_COMPARE_COMPARE_H
#define UPMU_COMPARE_COMPARE_H

#include <jansson.h>
#include <regex.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/stats.h"

enum {
	OLD,
	NEW,
	SIDES
};

/* What one process found. Times are in ns. */
struct compare_value {
	double value; /* NaN if there is none */
	bool flagged, exact;
};

/* One metric of one benchmark. */
struct compare_series {
	struct compare_value *run;
	size_t runs;
	bool time;
	double *repetition; /* of the process being read */
	size_t repetitions;
};

/* One file, or all the runs of one program. */
struct compare_side {
	const char *name;
	size_t runs;
	json_t *index; /* benchmark -> metric, as "cycles:u" -> its place in series */
	struct compare_series *series;
	size_t count;
	char *model, *caches, *reset; /* NULL if not known */
	json_t *suspects; /* the benchmarks that may have been optimised away, as keys */
};

struct compare_gate {
	struct upmu_word given, metric; /* as typed, and canonical; with no filter, it takes any */
	double limit; /* a fraction */
};

struct compare_options {
	bool run, json;
	const char *pattern, *events;
	regex_t filter;
	double threshold;
	double noise; /* NaN if not given */
	uint64_t min_pairs, max_pairs;
	struct compare_gate *gate;
	size_t gates;
	char **args; /* for both programs; ends with NULL */
};

enum compare_verdict {
	VERDICT_SAME,
	VERDICT_LOWER,
	VERDICT_HIGHER,
	VERDICT_INCONCLUSIVE,
	/* These have no figure to trust. */
	VERDICT_MISSING,
	VERDICT_FLAGGED,
	VERDICT_INCOMPARABLE,
};

/* Its strings belong to the sides. */
struct compare_row {
	const char *benchmark, *metric;
	const struct compare_series *series[SIDES]; /* NULL where the side lacks it */
	double value[SIDES];
	struct upmu_interval change; /* a fraction of the old value */
	bool time, exact;
	enum compare_verdict verdict;
	struct upmu_word reason; /* may be empty */
};

struct comparison {
	const struct compare_options *options;
	struct compare_side side[SIDES];
	struct compare_row *row;
	size_t rows;
	int looks; /* how often the data may be judged */
};

/* compare_text.c: a new array of the JSON documents in a file ("-" is standard input), or NULL. */
json_t *compare_load(const char *path, const char *name);

/* compare_read.c: adds the runs in a file to a side, which starts zeroed but for its name. */
int compare_read(struct compare_side *side, const char *path);
void compare_side_free(struct compare_side *side);

/* compare_judge.c: makes the rows anew. */
void compare_judge(struct comparison *c);
/* Why nothing of the two sides can be compared, or NULL. */
const char *compare_mismatch(const struct comparison *c);
const char *compare_verdict_name(const struct compare_row *row);

/* compare_gate.c */
int compare_gate_parse(struct compare_gate *gate, const char *text);
/* Whether more pairs could still change a verdict or a gate. */
bool compare_undecided(const struct comparison *c);
/* Adds a sentence to failures for each gate that fails, and to warnings for each near miss. */
void compare_gates_check(const struct comparison *c, json_t *failures, json_t *warnings);

/* compare_run.c: runs pairs of the programs that the sides are named after, and judges them. */
int compare_run(struct comparison *c);

/* compare_show.c: prints everything, and returns the exit status. */
int compare_show(const struct comparison *c);
void compare_say(json_t *sentences, const char *format, ...) __attribute__((format(printf, 2, 3)));
struct upmu_word compare_percent(double fraction);

#endif
