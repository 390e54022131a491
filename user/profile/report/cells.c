// SPDX-License-Identifier: MIT
#include <math.h>

#include "util/text.h"
#include "cells.h"

void name_columns(struct report *report, struct profile *profile)
{
	static const char *const fixed[][2] = {
		{ "% time", "percent" }, { "self", "self_ns" }, { "total", "total_ns" },
		{ "calls", "calls" },	 { "min", "min_ns" },	{ "max", "max_ns" },
		{ "avg", "avg_ns" },
	};
	uint32_t c;

	report->columns = counter_column(profile->nr_metrics - 1);
	for (c = 0; c < COLUMN_COUNTERS; c++) {
		report->title[c] = fixed[c][0];
		report->key[c] = fixed[c][1];
	}
	for (; c < report->columns; c++) {
		const struct profile_counter *counter =
			&profile->counters[(c - COLUMN_COUNTERS) / 2];
		const char *part = (c - COLUMN_COUNTERS) % 2 ? "total" : "self";
		const char *form = *counter->unit ? "%s %s (%s)" : "%s %s";

		report->title[c] = profile_keep(
			profile, upmu_xasprintf(form, part, counter->name, counter->unit));
		report->key[c] =
			profile_keep(profile, upmu_xasprintf("%s_%s", part, counter->name));
	}
}

struct upmu_word format_for_programs(double value, uint32_t column)
{
	bool fraction =
		column == COLUMN_PERCENT || (column == COLUMN_CALLS && value != round(value));

	if (isnan(value))
		return (struct upmu_word){ "" };
	return upmu_word("%.*f", fraction ? 2 : 0, value);
}

struct upmu_word format_for_people(double value, uint32_t column, int unit)
{
	if (isnan(value))
		return upmu_word("invalid");
	if (column == COLUMN_PERCENT || column == COLUMN_CALLS || column >= COLUMN_COUNTERS)
		return format_for_programs(value, column);
	return upmu_format_time_fixed(value, unit);
}

struct upmu_word format_cell(const struct report_row *row, uint32_t column, int unit)
{
	struct upmu_word cell = format_for_people(column_value(row, column), column, unit);

	return column == COLUMN_SELF && row_uncertain(row) ? upmu_word("~%s", cell.text) : cell;
}

uint32_t rows_shown(const struct report *report, uint32_t count)
{
	return report->style.top && report->style.top < count ? report->style.top : count;
}

char *view_summary(const struct report_view *view, int unit)
{
	const struct profile *p = &view->profile;
	double calls = 0;

	for (uint32_t i = 1; i < p->nr_paths; i++)
		calls += p->paths[i].calls;
	return upmu_xasprintf(
		"%s%s in %s calls of %u functions; %s elapsed; %.1f ns a call removed",
		p->runs > 1 ? upmu_word("average of %u runs: ", p->runs).text : "",
		upmu_format_time_fixed(*view->total, unit).text,
		format_for_programs(calls, COLUMN_CALLS).text, p->nr_functions,
		p->elapsed ? upmu_format_time_fixed(p->elapsed, unit).text : "unknown time",
		p->call_cost);
}

void add_number(struct upmu_table *line, const char *text)
{
	if (line->cells)
		upmu_table_add(line, text);
	else
		upmu_table_row(line, text)->left = false;
}

void end_line(FILE *out, struct upmu_table *line, const char *name)
{
	upmu_table_add(line, name)->left = true;
	if (out)
		upmu_table_print(out, line);
	upmu_table_clear(line);
}

void put_notes(FILE *out, const struct profile *profile, const char *prefix)
{
	for (uint32_t i = 0; i < profile->nr_notes; i++) {
		fputs(prefix, out);
		upmu_put_terminal(out, profile->notes[i]);
		fputc('\n', out);
	}
}
