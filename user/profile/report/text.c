// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/param.h>

#include "util/text.h"
#include "text.h"

#define DEEPEST_INDENT 40

static void put_heading(FILE *out, const struct report_table *table)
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

static void put_row(FILE *out, struct upmu_table *line, const struct report *report,
		    const struct report_row *row)
{
	const struct function *f = row->function;
	bool located = report->style.lines && *f->source;
	char *name = upmu_xasprintf(
		"%*s%s%s%s%s%s", 2 * (int)MIN(row->depth, DEEPEST_INDENT), "",
		row->depth > DEEPEST_INDENT ? upmu_word("[%u] ", row->depth + 1).text : "",
		f->label, located ? "  " : "", located ? f->source : "",
		located && f->line ? upmu_word(":%u", f->line).text : "");

	for (uint32_t c = 0; c < report->columns; c++)
		add_number(line, format_cell(row, c, report->style.unit).text);
	end_line(out, line, name);
	free(name);
}

/* Returns whether a row was marked as uncertain. */
static bool put_table(FILE *out, const struct report *report, const struct report_table *table)
{
	uint32_t shown = rows_shown(report, table->count);
	struct upmu_table line = { .plain = true };
	bool marked = false;

	for (uint32_t i = 0; i < shown; i++)
		put_row(NULL, &line, report, &table->rows[i]);
	put_heading(out, table);
	for (uint32_t c = 0; c < report->columns; c++)
		add_number(&line, report->title[c]);
	end_line(out, &line, table->kind == TABLE_CALLERS ? "caller" : "function");
	for (uint32_t i = 0; i < shown; i++) {
		put_row(out, &line, report, &table->rows[i]);
		marked = marked || row_uncertain(&table->rows[i]);
	}
	if (shown < table->count)
		fprintf(out, "... and %u more\n", table->count - shown);
	upmu_table_free(&line);
	return marked;
}

int show_text(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct profile *profile = &report->whole->profile;
	char *line = view_summary(report->whole, report->style.unit);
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
		fputs(UNCERTAIN_LEGEND "\n", out);
	put_notes(out, profile, "Note: ");
	return 0;
}
