// SPDX-License-Identifier: MIT
/* What every form of a report shares: the columns, and how a number is written. */
#include <math.h>

#include <upmu.h>

#include "util/text.h"
#include "show.h"

const char uncertain_legend[] =
	"~ marks a self time that is below the uncertainty of the profiler's own cost";

uint32_t column_count(const struct profile *profile)
{
	return COLUMN_COUNTERS + 2 * (profile->nr_metrics - 1);
}

double column_value(const struct row *row, uint32_t column)
{
	const double fixed[] = { row->percent, row->self[0], row->total[0], row->calls,
				 row->min,     row->max,     row->avg };
	uint32_t counter = (column - COLUMN_COUNTERS) / 2;

	if (column < COLUMN_COUNTERS)
		return fixed[column];
	if ((column - COLUMN_COUNTERS) % 2)
		return row->invalid_total >> counter & 1 ? NAN : row->total[counter + 1];
	return row->invalid_self >> counter & 1 ? NAN : row->self[counter + 1];
}

char *column_name(const struct profile *profile, uint32_t column, bool for_programs)
{
	static const char *const fixed[][2] = {
		{ "% time", "percent" }, { "self", "self_ns" }, { "total", "total_ns" },
		{ "calls", "calls" },	 { "min", "min_ns" },	{ "max", "max_ns" },
		{ "avg", "avg_ns" },
	};
	const struct counter *counter;
	const char *part;

	if (column < COLUMN_COUNTERS)
		return upmu_xstrdup(fixed[column][for_programs]);
	counter = &profile->counters[(column - COLUMN_COUNTERS) / 2];
	part = (column - COLUMN_COUNTERS) % 2 ? "total" : "self";
	if (for_programs)
		return upmu_xasprintf("%s_%s", part, counter->name);
	return *counter->unit ? upmu_xasprintf("%s %s (%s)", part, counter->name, counter->unit) :
				upmu_xasprintf("%s %s", part, counter->name);
}

static char *format_time(char cell[CELL_SIZE], double ns, int unit)
{
	int decimals = unit == UPMU_S ? 6 : 3;

	if (unit == AUTO_UNIT) {
		double size = fabs(ns);

		unit = size < 999.5 ? UPMU_NS :
		       size < 1e6   ? UPMU_US :
		       size < 1e9   ? UPMU_MS :
				      UPMU_S;
		decimals = 2;
	}
	snprintf(cell, CELL_SIZE, "%.*f %s", unit == UPMU_NS ? 0 : decimals, upmu_ns_to(ns, unit),
		 upmu_unit_name(unit));
	return cell;
}

char *format_for_programs(char cell[CELL_SIZE], double value, uint32_t column)
{
	bool fraction =
		column == COLUMN_PERCENT || (column == COLUMN_CALLS && value != round(value));

	if (isnan(value))
		cell[0] = '\0';
	else
		snprintf(cell, CELL_SIZE, "%.*f", fraction ? 2 : 0, value);
	return cell;
}

char *format_for_people(char cell[CELL_SIZE], double value, uint32_t column, int unit)
{
	if (isnan(value))
		snprintf(cell, CELL_SIZE, "invalid");
	else if (column == COLUMN_PERCENT || column == COLUMN_CALLS || column >= COLUMN_COUNTERS)
		format_for_programs(cell, value, column);
	else
		format_time(cell, value, unit);
	return cell;
}

json_t *json_number(double value)
{
	if (!isfinite(value))
		return json_null();
	if (value == round(value) && fabs(value) < 0x1p62)
		return json_integer((json_int_t)value);
	return json_real(round(value * 1000) / 1000);
}

uint32_t rows_shown(const struct report *report, uint32_t count)
{
	return report->style.top && report->style.top < count ? report->style.top : count;
}

char *summary(const struct view *view, int unit)
{
	const struct profile *p = &view->profile;
	char time[CELL_SIZE], wall[CELL_SIZE], count[CELL_SIZE], runs[CELL_SIZE] = "";
	double calls = 0;

	for (uint32_t i = 1; i < p->nr_paths; i++)
		calls += p->paths[i].calls;
	if (p->runs > 1)
		snprintf(runs, sizeof(runs), "average of %u runs: ", p->runs);
	return upmu_xasprintf(
		"%s%s in %s calls of %u functions; %s elapsed; %.1f ns a call removed", runs,
		format_time(time, *view->total, unit),
		format_for_programs(count, calls, COLUMN_CALLS), p->nr_functions,
		p->elapsed ? format_time(wall, p->elapsed, unit) : "unknown time", p->call_cost);
}

void put_cells(FILE *out, char *const *cells, int *widths, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		int width = upmu_text_width(cells[i]);

		if (width > widths[i])
			widths[i] = width;
		if (out) {
			fprintf(out, "%*s", widths[i] - width, "");
			upmu_put_terminal(out, cells[i]);
			fputs("  ", out);
		}
	}
}

void put_notes(FILE *out, const struct profile *profile, const char *prefix)
{
	for (uint32_t i = 0; i < profile->nr_notes; i++) {
		fputs(prefix, out);
		upmu_put_terminal(out, profile->notes[i]);
		fputc('\n', out);
	}
}
