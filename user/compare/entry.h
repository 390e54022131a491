/* SPDX-License-Identifier: MIT */
/* The entries of a run's "benchmarks", in the layout that both kinds of program write. */
#ifndef UPMU_COMPARE_ENTRY_H
#define UPMU_COMPARE_ENTRY_H

#include <jansson.h>

#include "side.h"

#define FOREIGN \
	"%s holds no benchmark results (%s); give the JSON of upmu's harness or of Google Benchmark"

/* The codes of the notes that compare adds to a program's own warnings. */
#define NOTE_WAITED "waited"
#define NOTE_FAILED "failed"
#define NOTE_SKIPPED "skipped"
#define NOTE_SAME_NAME "same-name"

/* What the kernel says of the process that wrote a run, in ns. All 0 if that is not known. */
struct compare_process {
	double main; /* the CPU time of its first thread */
	double queued; /* how long that thread was ready, and had no CPU */
	double others; /* the CPU time of its other threads, and of the children that it waited for */
};

struct compare_reader {
	struct compare_side *side;
	const json_t *root;
	struct compare_process process;
};

struct compare_entry {
	json_t *json;
	char *name; /* of the benchmark, with no "_mean" */
	const char *aggregate; /* "mean" and so on, or NULL for a repetition */
	unsigned int ordinal; /* as in struct compare_benchmark */
	size_t rest; /* entries from this one to the benchmark's last */
	double order[5]; /* what tells it from others */
};

struct compare_entries {
	struct compare_entry *entry; /* those of one benchmark stand together */
	size_t count;
};

/* Fails with -EINVAL. Free them in either case. */
int compare_entries_sort(struct compare_entries *entries, const struct compare_reader *reader);
void compare_entries_free(struct compare_entries *entries);

/* A number in quotes is taken too; anything else gives NaN. */
double compare_number(const json_t *object, const char *key);
/* The same for a cost, which must be 0 or more, or null for NaN. Fails with -EINVAL. */
int compare_cost(const struct compare_reader *reader, const struct compare_entry *entry,
		 const char *metric, const json_t *json, double *value);
/* The entry's time of that name, in ns; NaN if it has none. Fails with -EINVAL. */
int compare_clock(const struct compare_reader *reader, const struct compare_entry *entry,
		  const char *key, double *ns);
/* 0 if it is not a unit of time. */
double compare_ns_in(const char *unit);

/* FLAW_WAITED, after a note, if the wall time is over @most times the CPU time; or else 0. */
unsigned int compare_waited(const struct compare_reader *reader, const char *benchmark,
			    double wall_per_cpu, double most);

#endif
