/* SPDX-License-Identifier: MIT */
/* A profile in memory: a tree of call paths, with what each cost by itself. */
#ifndef UPMU_PROFILE_READ_MODEL_H
#define UPMU_PROFILE_READ_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "util/alloc.h"
#include "profile/format/format.h"

#define PROFILE_DEFAULT_PATH "upmu.profile"
#define NONE UINT32_MAX
#define MAX_NOTES 64

struct function {
	char *name; /* NULL until it is known */
	char *source; /* "" if unknown */
	char *module; /* "" if unknown */
	char *label; /* the name, and where it is if another function has the same */
	uint32_t line, module_number, address;
	bool zone;
};

struct counter {
	char *name; /* with its filter */
	char *unit;
};

struct thread_info {
	uint32_t pid, tid, threads;
	char name[17];
};

/* Node 0 is the root, and a parent comes before its children. Times are in ns. */
struct path {
	uint32_t parent, function, thread;
	uint32_t invalid; /* bit i: counter i cannot be trusted */
	double calls, min, max;
	double doubt; /* by how much the self time may be wrong */
};

struct profile {
	char *command;
	double elapsed; /* the command's wall time, or 0 */
	double call_cost; /* what was taken off for each call */
	uint32_t runs;
	bool filtered;
	/* Metric 0 is time, and metric i + 1 is counter i. */
	uint32_t nr_metrics, nr_functions, nr_threads, nr_paths, nr_notes;
	struct counter counters[PROF_MAX_EVENTS];
	struct function *functions;
	struct thread_info *threads;
	struct path *paths;
	double *self; /* by path and metric */
	char *notes[MAX_NOTES];
};

struct index_map {
	struct index_slot *slots;
	size_t count, size;
};

const char *base_name(const char *path);

/* The value for key, which is NONE if the key is new. */
uint32_t *index_find(struct index_map *map, uint64_t key);
void index_free(struct index_map *map);

void profile_init(struct profile *profile, uint32_t counters);
void profile_free(struct profile *profile);
uint32_t profile_add_path(struct profile *profile, uint32_t parent, uint32_t function);
struct function *profile_add_function(struct profile *profile);
/* Its index in counters, or NONE. */
uint32_t profile_find_counter(const struct profile *profile, const char *name);
/* A sentence for the reader about what the numbers leave out. */
void profile_note(struct profile *profile, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

static inline double *path_self(const struct profile *profile, uint32_t path)
{
	return profile->self + (size_t)path * profile->nr_metrics;
}

/* merge.c */
/* Gives every function a name and a label. Functions with one label count as one. */
void profile_label(struct profile *profile);
/*
 * The average of some runs, with one path for each sequence of labels. thread is one of the first
 * run's, or NONE for all. Counters that a run lacks are left out.
 */
void profile_merge(struct profile *merged, const struct profile *runs, uint32_t count,
		   uint32_t thread);

#endif
