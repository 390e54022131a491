// SPDX-License-Identifier: MIT
/* Nothing here recurses: a tree may be half a million calls deep. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/read/merge.h"
#include "table.h"

static const struct function no_caller = { .label = "(top level)", .source = "", .module = "" };

static int by_falling_total(const void *left, const void *right, void *view)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return compare_numbers(*path_total(view, b), *path_total(view, a)) ?: compare_numbers(a, b);
}

/* A parent has the lower number, so it gets its place before its children do. */
static void order_paths(struct report_view *view)
{
	const struct path *paths = view->profile.paths;
	uint32_t count = view->profile.nr_paths;
	uint32_t *place = upmu_xcalloc(count, sizeof(*place));
	uint32_t *child = upmu_xcalloc(count, sizeof(*child)); /* by path: its last, or 0 */
	uint32_t *sibling = upmu_xcalloc(count, sizeof(*sibling)); /* the one before, or 0 */
	uint32_t *family = upmu_xcalloc(count, sizeof(*family));

	for (uint32_t i = 1; i < count; i++) {
		sibling[i] = child[paths[i].parent];
		child[paths[i].parent] = i;
	}
	for (uint32_t parent = 0; parent < count; parent++) {
		uint32_t size = 0, next = place[parent] + 1;

		for (uint32_t path = child[parent]; path; path = sibling[path])
			family[size++] = path;
		qsort_r(family, size, sizeof(*family), by_falling_total, view);
		for (uint32_t *path = family; path < family + size; path++) {
			place[*path] = next;
			view->order[next] = *path;
			view->depth[*path] = view->depth[parent] + 1;
			next += view->descendants[*path] + 1;
		}
	}
	free(family);
	free(sibling);
	free(child);
	free(place);
}

void view_build(struct report_view *view, const struct profile *runs, uint32_t count,
		uint32_t thread)
{
	const struct profile *p = &view->profile;

	profile_merge(&view->profile, runs, count, thread);
	view->thread = thread == NONE ? NULL : &runs->threads[thread];
	view->total = upmu_xcalloc(p->nr_paths, p->nr_metrics * sizeof(double));
	view->invalid = upmu_xcalloc(p->nr_paths, sizeof(uint32_t));
	view->depth = upmu_xcalloc(p->nr_paths, sizeof(uint32_t));
	view->descendants = upmu_xcalloc(p->nr_paths, sizeof(uint32_t));
	view->order = upmu_xcalloc(p->nr_paths, sizeof(uint32_t));
	for (uint32_t i = p->nr_paths - 1; i; i--) {
		uint32_t parent = p->paths[i].parent;

		view->descendants[parent] += view->descendants[i] + 1;
		view->invalid[i] |= p->paths[i].invalid;
		view->invalid[parent] |= view->invalid[i];
		for (uint32_t m = 0; m < p->nr_metrics; m++) {
			path_total(view, i)[m] += path_self(p, i)[m];
			path_total(view, parent)[m] += path_total(view, i)[m];
		}
	}
	order_paths(view);
}

void view_free(struct report_view *view)
{
	profile_free(&view->profile);
	free(view->total);
	free(view->invalid);
	free(view->depth);
	free(view->descendants);
	free(view->order);
	for (uint32_t i = 0; i < view->nr_rows; i++)
		free(view->rows[i].self);
	free(view->rows);
}

/* The number of the row that a path belongs to. keys has the rows so far. */
static uint32_t row_for(struct report_view *view, struct upmu_map *keys, enum table_kind kind,
			uint32_t index)
{
	const struct profile *p = &view->profile;
	uint32_t callee = p->paths[index].function,
		 caller = p->paths[p->paths[index].parent].function;
	uint64_t key = kind == TABLE_FLAT ? callee : (uint64_t)caller << 32 | callee;
	uint32_t number = kind == TABLE_TREE ?
				  view->nr_rows :
				  first_number(upmu_map_at_number(keys, key), view->nr_rows);
	struct report_row *row;

	if (number < view->nr_rows)
		return number;
	row = APPEND(view->rows, view->nr_rows);
	row->function = &p->functions[callee];
	row->subject = kind == TABLE_CALLEES || kind == TABLE_GRAPH ? caller : NONE;
	if (kind == TABLE_CALLERS) {
		row->function = caller == NONE ? &no_caller : &p->functions[caller];
		row->subject = callee;
	}
	row->depth = kind == TABLE_TREE ? view->depth[index] - 1 : 0;
	row->min = INFINITY;
	row->self = upmu_xcalloc(p->nr_metrics, 2 * sizeof(double));
	row->total = row->self + p->nr_metrics;
	return number;
}

static void add_path(struct report_row *row, const struct report_view *view, uint32_t index,
		     bool outermost)
{
	const struct profile *p = &view->profile;
	const struct path *path = &p->paths[index];

	row->calls += path->calls;
	row->uncertainty += path->uncertainty;
	row->min = fmin(row->min, path->min);
	row->max = fmax(row->max, path->max);
	row->avg += *path_total(view, index);
	row->invalid[0] |= path->invalid;
	row->invalid[1] |= view->invalid[index];
	for (uint32_t m = 0; m < p->nr_metrics; m++) {
		row->self[m] += path_self(p, index)[m];
		row->total[m] += outermost ? path_total(view, index)[m] : 0;
	}
}

/* A call that fork() or a coroutine split up has parts, which must not pass for whole calls. */
static void finish_row(struct report_row *row, const struct report_view *view)
{
	double whole = *view->total;
	bool single = row->calls * view->profile.runs <= 1;

	row->percent = whole > 0 ? 100 * row->self[0] / whole : 0;
	row->avg /= row->calls ?: 1;
	row->min = single ? row->avg : fmin(row->min, row->avg);
	row->max = single ? row->avg : fmax(row->max, row->avg);
}

static double raw_value(const struct report_row *row, uint32_t column)
{
	const double fixed[] = { row->percent, row->self[0], row->total[0], row->calls,
				 row->min,     row->max,     row->avg };

	if (column < COLUMN_COUNTERS)
		return fixed[column];
	return ((column - COLUMN_COUNTERS) % 2 ? row->total : row->self)[column_metric(column)];
}

double column_value(const struct report_row *row, uint32_t column)
{
	uint32_t invalid = row->invalid[(column - COLUMN_COUNTERS) % 2];

	return is_invalid(invalid, column_metric(column)) ? NAN : raw_value(row, column);
}

static int by_subject_and_column(const void *left, const void *right, void *data)
{
	const struct report_row *a = left, *b = right;
	int order = compare_numbers(a->subject, b->subject);
	uint32_t column = *(uint32_t *)data;

	if (!order && column == BY_NUMBER)
		order = compare_numbers((double)(a->function - b->function), 0);
	if (!order && column < MAX_COLUMNS)
		order = compare_numbers(raw_value(b, column), raw_value(a, column));
	return order ?: strcmp(a->function->label, b->function->label);
}

void view_add_rows(struct report_view *view, enum table_kind kind, uint32_t depth, uint32_t sort)
{
	const struct profile *p = &view->profile;
	/* By row, or in a graph by function: the last place in order that its total holds already. */
	uint32_t *counted = upmu_xcalloc(p->nr_paths, sizeof(*counted));
	struct upmu_map keys = { 0 };

	for (uint32_t i = 1; i < p->nr_paths; i++) {
		uint32_t path = view->order[i], row, *end;

		if (kind == TABLE_TREE && depth && view->depth[path] > depth)
			continue;
		row = row_for(view, &keys, kind, path);
		end = &counted[kind == TABLE_GRAPH ? p->paths[path].function : row];
		add_path(&view->rows[row], view, path, i > *end);
		*end = MAX(*end, i + view->descendants[path]);
	}
	for (uint32_t i = 0; i < view->nr_rows; i++)
		finish_row(&view->rows[i], view);
	if (kind != TABLE_TREE && view->nr_rows)
		qsort_r(view->rows, view->nr_rows, sizeof(*view->rows), by_subject_and_column,
			&sort);
	upmu_map_free(&keys);
	free(counted);
}
