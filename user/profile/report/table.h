/* SPDX-License-Identifier: MIT */
/* The arithmetic of a report: from a merged profile to rows. */
#ifndef UPMU_PROFILE_REPORT_TABLE_H
#define UPMU_PROFILE_REPORT_TABLE_H

#include "profile/read/model.h"

/* A merged profile, with what follows from its shape. */
struct view {
	struct profile profile;
	const struct thread_info *thread; /* NULL for all together */
	double *total; /* by path and metric; the root's is the whole run */
	uint32_t *invalid; /* by path: counters whose total cannot be trusted */
	uint32_t *depth; /* by path; 0 for the root */
	uint32_t *order; /* the paths, each followed by its children, the costliest first */
};

enum sort_key {
	SORT_SELF,
	SORT_TOTAL,
	SORT_CALLS,
	SORT_MIN,
	SORT_MAX,
	SORT_AVG,
	SORT_NAME,
};

struct sorting {
	enum sort_key key;
	uint32_t metric; /* for SORT_SELF and SORT_TOTAL */
};

struct row {
	const struct function *function;
	uint32_t depth; /* in a tree */
	uint32_t invalid_self, invalid_total;
	double calls, percent, doubt;
	double min, max, avg; /* of one call, with its children */
	double *self, *total; /* by metric; a total counts recursion once */
};

enum table_kind {
	TABLE_FLAT,
	TABLE_TREE,
	TABLE_CALLERS, /* a row names a caller, and has the costs of the subject's calls from it */
	TABLE_CALLEES,
};

struct table {
	const struct view *view;
	enum table_kind kind;
	const struct function *subject; /* of callers and callees */
	struct row *rows;
	uint32_t count;
	double *values;
};

/* See profile_merge(). */
void view_build(struct view *view, const struct profile *runs, uint32_t count, uint32_t thread);
void view_free(struct view *view);

static inline double *path_total(const struct view *view, uint32_t path)
{
	return view->total + (size_t)path * view->profile.nr_metrics;
}

static inline bool row_uncertain(const struct row *row)
{
	return row->self[0] < row->doubt;
}

/*
 * By path: whether no ancestor has the same key. key is by path, and NONE or below nr_keys; NULL
 * stands for the path's function. The caller frees the result.
 */
bool *view_outermost(const struct view *view, const uint32_t *key, uint32_t nr_keys);

/* subject is a function's index for callers and callees, and for a tree the greatest depth. */
void table_build(struct table *table, const struct view *view, enum table_kind kind,
		 uint32_t subject);
void table_sort(struct table *table, struct sorting sorting);
void table_free(struct table *table);

#endif
