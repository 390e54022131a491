/* SPDX-License-Identifier: MIT */
/* A profile in memory: a tree of call paths, with what each cost by itself. */
#ifndef UPMU_PROFILE_READ_MODEL_H
#define UPMU_PROFILE_READ_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "util/alloc.h"
#include "util/map.h"
#include "profile/format/format.h"

#define PROFILE_DEFAULT_PATH "upmu.profile"
#define NONE UPMU_MAP_NONE

struct function {
	const char *name; /* NULL until it is known */
	const char *source; /* "" if unknown */
	const char *module; /* "" if unknown */
	const char *label; /* the name, and where it is if another function has the same */
	uint32_t line, module_number, address;
	bool zone;
};

struct profile_counter {
	const char *name; /* with its filter */
	const char *unit;
};

struct thread_info {
	uint32_t pid, tid, threads;
	uint32_t first_path; /* 0 if it has none */
	char name[17];
};

/* Node 0 is the root, and a parent comes before its children. Times are in ns. */
struct path {
	uint32_t parent, function, thread;
	uint32_t next; /* of the same thread, or 0 */
	uint32_t merged; /* its number in the profile that it was last merged into */
	uint32_t invalid; /* bit i: counter i cannot be trusted */
	double calls, min, max;
	double uncertainty; /* by how much the self time may be wrong */
};

struct profile {
	const char *command;
	double elapsed; /* the command's wall time, or 0 */
	double call_cost; /* what was taken off for each call */
	uint32_t runs;
	/* Metric 0 is time, and metric i + 1 is counter i. */
	uint32_t nr_metrics, nr_functions, nr_threads, nr_paths, nr_notes;
	struct profile_counter counters[PROF_MAX_EVENTS];
	struct function *functions;
	struct thread_info *threads;
	struct path *paths;
	double *self; /* by path and metric */
	const char **notes;
	struct upmu_map noted; /* their numbers, by text */
	char **strings; /* all the text that it owns */
	size_t nr_strings;
};

void profile_free(struct profile *profile);
/* Returns its number. The first is the root, and nr_metrics is final from then on. */
uint32_t profile_add_path(struct profile *profile, uint32_t parent, uint32_t function);
/* Takes over an allocated text, until profile_free(). Exits if it is NULL. */
const char *profile_keep(struct profile *profile, char *text);
/* Its index in counters, or NONE. */
uint32_t profile_find_counter(const struct profile *profile, const char *name);
/* A sentence for the reader about what the numbers leave out. */
void profile_note(struct profile *profile, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

static inline double *path_self(const struct profile *profile, uint32_t path)
{
	return profile->self + (size_t)path * profile->nr_metrics;
}

/* Whether a mask of counters has the metric's. Time is never invalid. */
static inline bool is_invalid(uint32_t mask, uint32_t metric)
{
	return metric && (mask >> (metric - 1) & 1);
}

/* What a map's slot holds. A new slot takes number. */
static inline uint32_t first_number(uint32_t *slot, uint32_t number)
{
	if (*slot == NONE)
		*slot = number;
	return *slot;
}

/* For qsort(), in rising order. */
static inline int compare_numbers(double a, double b)
{
	if (a < b)
		return -1;
	return a > b ? 1 : 0;
}

#endif
