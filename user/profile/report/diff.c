// SPDX-License-Identifier: MIT
/* What changed between two profiles, function by function. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "show.h"

#define MAX_CELLS (5 + MAX_COLUMNS)

struct change {
	const char *label;
	const struct row *row[2]; /* old and new; NULL where the function did not run */
	double size; /* what it is sorted by */
};

/* A column that both profiles have, and where each has it. */
struct shared_column {
	uint32_t at[2];
};

struct diff {
	const struct profile *profile[2];
	struct table table[2];
	struct change *changes;
	uint32_t count, nr_columns;
	struct shared_column columns[MAX_COLUMNS];
};

static double value(const struct change *change, const struct shared_column *column, int side)
{
	return change->row[side] ? column_value(change->row[side], column->at[side]) : 0;
}

static double delta(const struct change *change, const struct shared_column *column)
{
	return value(change, column, 1) - value(change, column, 0);
}

static bool is_uncertain(const struct diff *diff, const struct change *change)
{
	double doubt = 0;

	for (int side = 0; side < 2; side++)
		doubt += change->row[side] ? change->row[side]->doubt : 0;
	return fabs(delta(change, diff->columns)) < doubt;
}

static void share_columns(struct diff *diff)
{
	for (uint32_t c = COLUMN_SELF; c <= COLUMN_CALLS; c++)
		diff->columns[diff->nr_columns++] = (struct shared_column){ { c, c } };
	for (uint32_t i = 0; i + 1 < diff->profile[1]->nr_metrics; i++) {
		uint32_t old =
			profile_find_counter(diff->profile[0], diff->profile[1]->counters[i].name);

		for (uint32_t c = COLUMN_COUNTERS; old != NONE && c < COLUMN_COUNTERS + 2; c++)
			diff->columns[diff->nr_columns++] =
				(struct shared_column){ { c + 2 * old, c + 2 * i } };
	}
}

static struct shared_column sort_column(const struct diff *diff, struct sorting sorting)
{
	uint32_t c = COLUMN_SELF + sorting.key;

	if (!sorting.metric)
		return (struct shared_column){ { c, c } };
	c = COLUMN_COUNTERS + 2 * (sorting.metric - 1) + (sorting.key == SORT_TOTAL);
	for (uint32_t i = 0; i < diff->nr_columns; i++) {
		if (diff->columns[i].at[1] == c)
			return diff->columns[i];
	}
	return *diff->columns;
}

static int by_size(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return (a->size < b->size) - (a->size > b->size) ?: strcmp(a->label, b->label);
}

/* Both tables are sorted by name. */
static void pair_rows(struct diff *diff)
{
	const struct table *table = diff->table;
	uint32_t at[2] = { 0, 0 };

	diff->changes =
		upmu_xcalloc((size_t)table[0].count + table[1].count, sizeof(struct change));
	while (at[0] < table[0].count || at[1] < table[1].count) {
		struct change *change = &diff->changes[diff->count++];
		int order = (at[0] == table[0].count) - (at[1] == table[1].count);

		if (!order)
			order = strcmp(table[0].rows[at[0]].function->label,
				       table[1].rows[at[1]].function->label);
		if (order <= 0)
			change->row[0] = &table[0].rows[at[0]++];
		if (order >= 0)
			change->row[1] = &table[1].rows[at[1]++];
		change->label = change->row[order > 0]->function->label;
	}
}

static void diff_build(struct diff *diff, const struct report *report)
{
	const struct view *views[] = { report->before, report->whole };
	struct sorting sorting = report->style.sorting;

	*diff = (struct diff){ .profile = { &views[0]->profile, &views[1]->profile } };
	for (int side = 0; side < 2; side++) {
		table_build(&diff->table[side], views[side], TABLE_FLAT, 0);
		table_sort(&diff->table[side], (struct sorting){ SORT_NAME, 0 });
	}
	share_columns(diff);
	pair_rows(diff);
	if (sorting.key != SORT_NAME) {
		struct shared_column column = sort_column(diff, sorting);

		for (uint32_t i = 0; i < diff->count; i++)
			diff->changes[i].size = fmax(fabs(delta(&diff->changes[i], &column)), 0);
		qsort(diff->changes, diff->count, sizeof(struct change), by_size);
	}
	diff->count = rows_shown(report, diff->count);
}

static int diff_free(struct diff *diff)
{
	table_free(&diff->table[0]);
	table_free(&diff->table[1]);
	free(diff->changes);
	return 0;
}

/* Frees the cells. */
static void put_line(FILE *out, char **cells, uint32_t count, int *widths, const char *label)
{
	put_cells(out, cells, widths, count);
	if (out) {
		upmu_put_terminal(out, label);
		fputc('\n', out);
	}
	while (count)
		free(cells[--count]);
}

/* Self time and calls show both sides, and the other columns only their change. */
static bool shows_sides(uint32_t column)
{
	return column == COLUMN_SELF || column == COLUMN_CALLS;
}

static void put_titles(FILE *out, const struct diff *diff, int *widths)
{
	char *cells[MAX_CELLS];
	uint32_t count = 0;

	for (uint32_t i = 0; i < diff->nr_columns; i++) {
		uint32_t c = diff->columns[i].at[1];
		char *name = column_name(diff->profile[1], c, false);

		for (int side = 0; shows_sides(c) && side < 2; side++)
			cells[count++] = upmu_xasprintf("%s %s", side ? "new" : "old", name);
		cells[count++] =
			shows_sides(c) ? upmu_xstrdup("change") : upmu_xasprintf("%s change", name);
		free(name);
	}
	put_line(out, cells, count, widths, "function");
}

static void put_change(FILE *out, const struct diff *diff, const struct change *change, int unit,
		       int *widths)
{
	char *cells[MAX_CELLS], cell[CELL_SIZE];
	uint32_t count = 0;

	for (uint32_t i = 0; i < diff->nr_columns; i++) {
		const struct shared_column *column = &diff->columns[i];
		double difference = delta(change, column);
		uint32_t c = column->at[1];

		for (int side = 0; shows_sides(c) && side < 2; side++) {
			format_for_people(cell, value(change, column, side), c, unit);
			cells[count++] = upmu_xstrdup(change->row[side] ? cell : "-");
		}
		cells[count++] = upmu_xasprintf(
			"%s%s%s", !i && is_uncertain(diff, change) ? "~" : "",
			difference > 0 ? "+" : "", format_for_people(cell, difference, c, unit));
	}
	put_line(out, cells, count, widths, change->label);
}

int show_diff_text(FILE *out, const void *data)
{
	const struct report *report = data;
	int widths[MAX_CELLS] = { 0 }, unit = report->style.unit;
	char *old = summary(report->before, unit), *new = summary(report->whole, unit);
	struct diff diff;

	diff_build(&diff, report);
	fprintf(out, "Old: %s\nNew: %s\n\n", old, new);
	for (uint32_t i = 0; i < diff.count; i++)
		put_change(NULL, &diff, &diff.changes[i], unit, widths);
	put_titles(out, &diff, widths);
	for (uint32_t i = 0; i < diff.count; i++)
		put_change(out, &diff, &diff.changes[i], unit, widths);
	fputs("\n~ marks a change that is below the uncertainty of the profiler's own cost\n", out);
	put_notes(out, diff.profile[0], "Note on old: ");
	put_notes(out, diff.profile[1], "Note on new: ");
	free(old);
	free(new);
	return diff_free(&diff);
}

int show_diff_csv(FILE *out, const void *data)
{
	static const char *const sides[] = { "old", "new", "change" };
	char cell[CELL_SIZE];
	struct diff diff;

	diff_build(&diff, data);
	fputs("function", out);
	for (uint32_t i = 0; i < 3 * diff.nr_columns; i++) {
		char *name = column_name(diff.profile[1], diff.columns[i / 3].at[1], true);
		char *title = upmu_xasprintf("%s_%s", sides[i % 3], name);

		fputc(',', out);
		upmu_put_csv(out, title);
		free(title);
		free(name);
	}
	fputs(",uncertain\n", out);
	for (const struct change *c = diff.changes; c < diff.changes + diff.count; c++) {
		upmu_put_csv(out, c->label);
		for (uint32_t i = 0; i < 3 * diff.nr_columns; i++) {
			const struct shared_column *column = &diff.columns[i / 3];
			double number = i % 3 == 2 ? delta(c, column) : value(c, column, i % 3);

			fprintf(out, ",%s", format_for_programs(cell, number, column->at[1]));
		}
		fprintf(out, ",%d\n", is_uncertain(&diff, c));
	}
	return diff_free(&diff);
}

int show_diff_json(FILE *out, const void *data)
{
	const struct report *report = data;
	json_t *rows = json_array();
	struct diff diff;

	diff_build(&diff, report);
	for (const struct change *c = diff.changes; c < diff.changes + diff.count; c++) {
		json_t *old = c->row[0] ? json_row(diff.profile[0], c->row[0]) : json_null();
		json_t *new = c->row[1] ? json_row(diff.profile[1], c->row[1]) : json_null();

		upmu_json_append(rows, upmu_xalloc_check(json_pack(
					       "{so so sb so so}", "function",
					       upmu_json_text(c->label), "change_self_ns",
					       json_number(delta(c, diff.columns)), "uncertain",
					       is_uncertain(&diff, c), "old", old, "new", new)));
	}
	put_json(out, json_pack("{si so so so}", "version", REPORT_VERSION, "old",
				json_run(report->before), "new", json_run(report->whole),
				"functions", rows));
	return diff_free(&diff);
}
