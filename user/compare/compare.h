/* SPDX-License-Identifier: MIT */
/* The data of "upmu compare". Functions that fail leave a sentence for upmu_error(). */
#ifndef UPMU_COMPARE_COMPARE_H
#define UPMU_COMPARE_COMPARE_H

#include <jansson.h>
#include <regex.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/stats.h"
#include "side.h"

enum {
	OLD,
	NEW,
	SIDES
};

struct compare_gate {
	char *given; /* the metric, as typed */
	struct upmu_word metric; /* canonical, or empty; with no filter, it takes any */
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
	VERDICT_PARTIAL,
	VERDICT_INCOMPARABLE,
};

/* Its strings belong to the sides. */
struct compare_row {
	const char *label, *metric; /* as shown */
	const char *name; /* of the metric, as in the files */
	/* NULL where the side lacks it. */
	const struct compare_benchmark *benchmark[SIDES];
	const struct compare_series *series[SIDES];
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
	bool other_cpu, other_reset; /* then nothing of the two sides can be compared */
	bool one_trims; /* the reset modes differ only in that one trims the heap */
	bool unpinned; /* --run found threads, and let the programs use every CPU */
	bool thorough; /* --run found a rare cost, and gave every process the time to meet it */
	json_t *warnings, *failures; /* arrays of sentences */
	char *last_words; /* what a program that failed wrote to standard error */
};

#endif
