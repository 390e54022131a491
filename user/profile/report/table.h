/* SPDX-License-Identifier: MIT */
/* The arithmetic of a report: from a merged profile to rows. */
#ifndef UPMU_PROFILE_REPORT_TABLE_H
#define UPMU_PROFILE_REPORT_TABLE_H

#include "profile/read/model.h"

/* A merged profile, with what follows from its shape. */
struct report_view {
	struct profile profile;
	const struct thread_info *thread; /* NULL for all together */
	double *total; /* by path and metric; the root's is the whole run */
	uint32_t *invalid; /* by path: counters whose total cannot be trusted */
	uint32_t *depth; /* by path; 0 for the root */
	uint32_t *descendants; /* by path */
	uint32_t *order; /* the paths, each followed by its children, the costliest first */
	struct report_row *rows; /* by subject */
	uint32_t nr_rows;
};

/* The numbers of a row. Each counter's self and total follow. */
enum row_column {
	COLUMN_PERCENT,
	COLUMN_SELF,
	COLUMN_TOTAL,
	COLUMN_CALLS,
	COLUMN_MIN,
	COLUMN_MAX,
	COLUMN_AVG,
	COLUMN_COUNTERS,
};

#define MAX_COLUMNS (COLUMN_COUNTERS + 2 * PROF_MAX_EVENTS)
/* In place of a column to sort by. */
#define BY_NAME MAX_COLUMNS
#define BY_NUMBER (MAX_COLUMNS + 1)

struct report_row {
	const struct function *function;
	uint32_t subject; /* the function whose callers or callees it belongs to, or NONE */
	uint32_t depth; /* in a tree */
	uint32_t invalid[2]; /* counters whose self, and whose total, cannot be trusted */
	double calls, percent, uncertainty;
	double min, max, avg; /* of one call, with its children */
	double *self, *total; /* by metric; a total counts recursion once */
};

enum table_kind {
	TABLE_FLAT,
	TABLE_TREE,
	TABLE_CALLERS, /* a row names a caller, and has the costs of the subject's calls from it */
	TABLE_CALLEES,
	TABLE_GRAPH, /* callees, with totals that add up: no call within one of the same function */
};

/* Some of a view's rows. */
struct report_table {
	const struct report_view *view;
	enum table_kind kind;
	const struct function *subject; /* of callers and callees */
	const struct report_row *rows;
	uint32_t count;
};

/* See profile_merge(). */
void view_build(struct report_view *view, const struct profile *runs, uint32_t count,
		uint32_t thread);
/* depth, unless it is 0, cuts a tree. The other kinds are sorted. */
void view_add_rows(struct report_view *view, enum table_kind kind, uint32_t depth, uint32_t sort);
void view_free(struct report_view *view);

static inline double *path_total(const struct report_view *view, uint32_t path)
{
	return view->total + (size_t)path * view->profile.nr_metrics;
}

/* The column of a counter's self count. */
static inline uint32_t counter_column(uint32_t counter)
{
	return COLUMN_COUNTERS + 2 * counter;
}

static inline uint32_t column_metric(uint32_t column)
{
	if (column < COLUMN_COUNTERS || column >= MAX_COLUMNS)
		return 0;
	return (column - COLUMN_COUNTERS) / 2 + 1;
}

/* NAN for a count that cannot be trusted. */
double column_value(const struct report_row *row, uint32_t column);

static inline bool row_uncertain(const struct report_row *row)
{
	return row->self[0] < row->uncertainty;
}

#endif
