// SPDX-License-Identifier: MIT
/* Tables for a terminal. */
#include <stdlib.h>

#include "util/text.h"
#include "show.h"

#define DEEPEST_INDENT 40

static void put_heading(FILE *out, const struct table *table)
{
	const struct thread_info *thread = table->view->thread;

	fputc('\n', out);
	if (thread) {
		fprintf(out, "Thread %u (", thread->tid);
		upmu_put_terminal(out, thread->name);
		fprintf(out, ") of process %u", thread->pid);
		if (thread->threads > 1)
			fprintf(out, ", and %u after it", thread->threads - 1);
		fputc('\n', out);
	}
	if (table->subject) {
		fputs(table->kind == TABLE_CALLERS ? "Calls of " : "Calls from ", out);
		upmu_put_terminal(out, table->subject->label);
		fputs(table->kind == TABLE_CALLERS ? ", by caller\n" : "\n", out);
	}
}

static void put_function(FILE *out, const struct row *row, bool lines)
{
	const struct function *function = row->function;

	fprintf(out, "%*s", 2 * (int)(row->depth < DEEPEST_INDENT ? row->depth : DEEPEST_INDENT),
		"");
	if (row->depth > DEEPEST_INDENT)
		fprintf(out, "[%u] ", row->depth + 1);
	upmu_put_terminal(out, function->label);
	if (lines && *function->source) {
		fputs("  ", out);
		upmu_put_terminal(out, function->source);
		if (function->line)
			fprintf(out, ":%u", function->line);
	}
	fputc('\n', out);
}

static void put_row(FILE *out, const struct report *report, const struct row *row, int *widths)
{
	uint32_t columns = column_count(&report->whole->profile);
	char text[MAX_COLUMNS][CELL_SIZE + 1], *cells[MAX_COLUMNS];

	for (uint32_t c = 0; c < columns; c++) {
		text[c][0] = '~';
		format_for_people(text[c] + 1, column_value(row, c), c, report->style.unit);
		cells[c] = text[c] + !(c == COLUMN_SELF && row_uncertain(row));
	}
	put_cells(out, cells, widths, columns);
	if (out)
		put_function(out, row, report->style.lines);
}

/* Returns whether a row was marked as uncertain. */
static bool put_table(FILE *out, const struct report *report, const struct table *table)
{
	const struct profile *profile = &report->whole->profile;
	uint32_t columns = column_count(profile), shown = rows_shown(report, table->count);
	int widths[MAX_COLUMNS] = { 0 };
	char *names[MAX_COLUMNS];
	bool marked = false;

	for (uint32_t i = 0; i < shown; i++)
		put_row(NULL, report, &table->rows[i], widths);
	for (uint32_t c = 0; c < columns; c++)
		names[c] = column_name(profile, c, false);
	put_heading(out, table);
	put_cells(out, names, widths, columns);
	fputs(table->kind == TABLE_CALLERS ? "caller\n" : "function\n", out);
	for (uint32_t i = 0; i < shown; i++) {
		put_row(out, report, &table->rows[i], widths);
		marked = marked || row_uncertain(&table->rows[i]);
	}
	if (shown < table->count)
		fprintf(out, "... and %u more\n", table->count - shown);
	for (uint32_t c = 0; c < columns; c++)
		free(names[c]);
	return marked;
}

int show_text(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct profile *profile = &report->whole->profile;
	char *line = summary(report->whole, report->style.unit);
	bool marked = false;

	fputs("Profile of ", out);
	upmu_put_terminal(out, profile->command);
	fprintf(out, "\n%s\n", line);
	free(line);
	for (uint32_t i = 0; i < report->count; i++)
		marked = put_table(out, report, &report->tables[i]) || marked;
	if (marked || profile->nr_notes)
		fputc('\n', out);
	if (marked)
		fprintf(out, "%s\n", uncertain_legend);
	put_notes(out, profile, "Note: ");
	return 0;
}
