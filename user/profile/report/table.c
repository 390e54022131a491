// SPDX-License-Identifier: MIT
/* Nothing here recurses: a tree may be half a million calls deep. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/read/merge.h"
#include "table.h"

static const struct function no_caller = { .label = "(top level)", .source = "", .module = "" };

static int by_rising_total(const void *left, const void *right, void *view)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return compare_numbers(*path_total(view, a), *path_total(view, b)) ?: compare_numbers(b, a);
}

static void order_paths(struct report_view *view)
{
	uint32_t count = view->profile.nr_paths, at = 0;
	uint32_t *child = upmu_xcalloc(count, sizeof(*child)),
		 *sibling = upmu_xcalloc(count, sizeof(*sibling));
	const struct path *paths = view->profile.paths;

	for (uint32_t i = 0; i < count; i++)
		view->order[i] = i;
	qsort_r(view->order + 1, count - 1, sizeof(uint32_t), by_rising_total, view);
	for (uint32_t i = 1; i < count; i++) {
		uint32_t path = view->order[i];

		sibling[path] = child[paths[path].parent];
		child[paths[path].parent] = path;
	}
	for (uint32_t i = 0; i < count; i++) {
		view->order[i] = at;
		if (child[at]) {
			at = child[at];
			continue;
		}
		while (at && !sibling[at])
			at = paths[at].parent;
		at = sibling[at];
	}
	free(sibling);
	free(child);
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
	view->order = upmu_xcalloc(p->nr_paths, sizeof(uint32_t));
	for (uint32_t i = p->nr_paths - 1; i; i--) {
		uint32_t parent = p->paths[i].parent;

		view->invalid[i] |= p->paths[i].invalid;
		view->invalid[parent] |= view->invalid[i];
		for (uint32_t m = 0; m < p->nr_metrics; m++) {
			path_total(view, i)[m] += path_self(p, i)[m];
			path_total(view, parent)[m] += path_total(view, i)[m];
		}
	}
	for (uint32_t i = 1; i < p->nr_paths; i++)
		view->depth[i] = view->depth[p->paths[i].parent] + 1;
	order_paths(view);
}

void view_free(struct report_view *view)
{
	profile_free(&view->profile);
	free(view->total);
	free(view->invalid);
	free(view->depth);
	free(view->order);
}

bool *view_outermost(const struct report_view *view, const uint32_t *key, uint32_t nr_keys)
{
	const struct profile *p = &view->profile;
	uint32_t *opener = upmu_xcalloc(nr_keys, sizeof(*opener));
	uint32_t *stack = upmu_xcalloc(p->nr_paths, sizeof(*stack)); /* by depth */
	bool *outermost = upmu_xcalloc(p->nr_paths, sizeof(*outermost));

	for (uint32_t i = 1; i < p->nr_paths; i++) {
		uint32_t path = view->order[i], k = key ? key[path] : p->paths[path].function;
		uint32_t depth = view->depth[path], open;

		stack[depth] = path;
		if (k == NONE)
			continue;
		open = opener[k];
		outermost[path] =
			!open || view->depth[open] >= depth || stack[view->depth[open]] != open;
		if (outermost[path])
			opener[k] = path;
	}
	free(stack);
	free(opener);
	return outermost;
}

/* The row that a path belongs to, or NONE. */
static uint32_t key_of(const struct report_view *view, enum table_kind kind, uint32_t subject,
		       uint32_t index)
{
	const struct profile *p = &view->profile;
	const struct path *path = &p->paths[index];
	uint32_t caller = p->paths[path->parent].function;

	if (kind == TABLE_TREE)
		return view->depth[index] <= subject ? index : NONE;
	if (kind == TABLE_CALLERS && path->function == subject)
		return caller == NONE ? p->nr_functions : caller;
	if (kind == TABLE_FLAT || (kind == TABLE_CALLEES && caller == subject))
		return path->function;
	return NONE;
}

static struct report_row *add_row(struct report_table *table, uint32_t index, uint32_t key)
{
	const struct profile *p = &table->view->profile;
	uint32_t function = table->kind == TABLE_TREE ? p->paths[index].function : key;
	struct report_row *row = &table->rows[table->count];

	row->function = function < p->nr_functions ? &p->functions[function] : &no_caller;
	row->depth = table->kind == TABLE_TREE ? table->view->depth[index] - 1 : 0;
	row->min = INFINITY;
	row->self = table->values + (size_t)table->count++ * 2 * p->nr_metrics;
	row->total = row->self + p->nr_metrics;
	return row;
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

void table_build(struct report_table *table, const struct report_view *view, enum table_kind kind,
		 uint32_t subject)
{
	const struct profile *p = &view->profile;
	uint32_t nr_keys = kind == TABLE_TREE ? p->nr_paths : p->nr_functions + 1, used = 0;
	uint32_t *key = upmu_xcalloc(p->nr_paths, sizeof(*key));
	struct report_row **row = upmu_xcalloc(nr_keys, sizeof(struct report_row *));
	bool *outermost;

	for (uint32_t i = 1; i < p->nr_paths; i++) {
		key[i] = key_of(view, kind, subject, i);
		if (key[i] != NONE && used < nr_keys)
			used++;
	}
	*table = (struct report_table){ .view = view, .kind = kind };
	if (kind == TABLE_CALLERS || kind == TABLE_CALLEES)
		table->subject = &p->functions[subject];
	table->rows = upmu_xcalloc(used, sizeof(*table->rows));
	table->values = upmu_xcalloc(used, 2 * sizeof(double) * p->nr_metrics);
	outermost = view_outermost(view, key, nr_keys);
	for (uint32_t i = 1; i < p->nr_paths; i++) {
		uint32_t path = view->order[i], k = key[path];

		if (k == NONE)
			continue;
		row[k] = row[k] ?: add_row(table, path, k);
		add_path(row[k], view, path, outermost[path]);
	}
	for (uint32_t i = 0; i < table->count; i++)
		finish_row(&table->rows[i], view);
	free(outermost);
	free(row);
	free(key);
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

static int by_column(const void *left, const void *right, void *data)
{
	const struct report_row *a = left, *b = right;
	uint32_t column = *(uint32_t *)data;
	int order = 0;

	if (column != BY_NAME)
		order = compare_numbers(raw_value(b, column), raw_value(a, column));
	return order ?: strcmp(a->function->label, b->function->label);
}

void table_sort(struct report_table *table, uint32_t column)
{
	if (table->kind != TABLE_TREE)
		qsort_r(table->rows, table->count, sizeof(*table->rows), by_column, &column);
}

void table_free(struct report_table *table)
{
	free(table->rows);
	free(table->values);
}
