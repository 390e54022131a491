// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/macros.h"
#include "table.h"

#define EVENTS_BESIDE_TIMES 3
#define EVENTS_IN_TABLE 4

struct bench_columns {
	int event[UPMU_MAX_EVENTS], events;
	bool times, gpu, ipc, items, bytes;
};

struct bench_row {
	struct upmu_table *table;
	bool heading; /* cells get their column's name, and not their text */
};

static bool lay_out(const struct upmu_run *run, int part, struct bench_columns *layout)
{
	int shown[UPMU_MAX_EVENTS], count = 0, first = 0;

	*layout = (struct bench_columns){ .times = !part };
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		if (run->options.events || !run->metric[m].missing)
			shown[count++] = m;
	}
	if (count > EVENTS_BESIDE_TIMES)
		first = part ? (part - 1) * EVENTS_IN_TABLE : count;
	else if (part)
		return false;
	for (int i = first; i < count && i < first + EVENTS_IN_TABLE; i++)
		layout->event[layout->events++] = shown[i];
	for_each_bench(b, run) {
		layout->gpu |= upmu_metric_status(b, METRIC_GPU) != STATUS_ABSENT;
		layout->ipc |= !isnan(upmu_report_ipc(b));
		layout->items |= !isnan(upmu_report_rate(b, b->items));
		layout->bytes |= !isnan(upmu_report_rate(b, b->bytes));
	}
	return layout->times || layout->events;
}

static struct upmu_word metric_text(const struct upmu_bench *b, int m)
{
	enum upmu_status status = upmu_metric_status(b, m);
	double median = b->summary[m].median.center;
	struct upmu_word number = upmu_format_count(median);

	if (!strcmp(b->run->metric[m].unit, "ns"))
		number = upmu_format_time(median, b->run->options.unit);
	if (status == STATUS_ABSENT)
		return upmu_word("-");
	if (status == STATUS_UNSUPPORTED && m == METRIC_GPU)
		return upmu_word("unavailable");
	if (status == STATUS_FLAGGED && !isnan(median))
		return upmu_word("%s!", number.text);
	return status == STATUS_OK ? number : upmu_word("%s", upmu_status_names[status]);
}

static void add_cell(const struct bench_row *row, const char *heading, struct upmu_word text)
{
	bool flagged = strchr(text.text, '!') && !row->heading;

	upmu_table_add(row->table, row->heading ? heading : text.text)->colour =
		flagged ? "33" : NULL;
}

static void add_cells(const struct bench_row *row, const struct upmu_bench *b,
		      const struct bench_columns *columns)
{
	const struct upmu_summary *wall = &b->summary[METRIC_WALL];
	double error = upmu_summary_error(wall), ipc = upmu_report_ipc(b);

	if (columns->times) {
		add_cell(row, "wall", metric_text(b, METRIC_WALL));
		add_cell(row, "+/-", upmu_word(isfinite(error) ? "%.1f%%" : "-", 100 * error));
		add_cell(row, "min", upmu_format_time(wall->min, b->run->options.unit));
		add_cell(row, "cpu", metric_text(b, METRIC_CPU));
		if (columns->gpu)
			add_cell(row, "gpu", metric_text(b, METRIC_GPU));
	}
	for (int i = 0; i < columns->events; i++)
		add_cell(row, b->run->metric[columns->event[i]].key,
			 metric_text(b, columns->event[i]));
	if (!columns->times)
		return;
	if (columns->ipc)
		add_cell(row, "IPC", upmu_word(isnan(ipc) ? "-" : "%.2f", ipc));
	if (columns->items)
		add_cell(row, "items", upmu_format_rate(upmu_report_rate(b, b->items), ""));
	if (columns->bytes)
		add_cell(row, "bytes", upmu_format_rate(upmu_report_rate(b, b->bytes), "B"));
	add_cell(row, "samples", upmu_word("%zu", wall->used));
	add_cell(row, "dropped", upmu_word("%zu", wall->dropped));
}

bool upmu_report_fill_table(const struct upmu_run *run, int part, struct upmu_table *table)
{
	struct bench_columns columns;

	if (!lay_out(run, part, &columns))
		return false;
	upmu_table_row(table, "benchmark");
	add_cells(&(struct bench_row){ table, true }, run->bench, &columns);
	for_each_bench(b, run) {
		upmu_table_row(table, b->name);
		if (b->reason)
			upmu_table_add(table, b->failed ? "failed" : "skipped");
		else
			add_cells(&(struct bench_row){ table, false }, b, &columns);
	}
	return true;
}

static bool counts_with(const struct upmu_run *run, const char *filter)
{
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		if (!run->metric[m].missing && !strcmp(run->metric[m].filter, filter))
			return true;
	}
	return false;
}

static void explain_counts(FILE *out, const struct upmu_run *run)
{
	static const char *const filters[][2] = { { "u", "user mode only" },
						  { "k", "kernel mode only" },
						  { "uk", "user and kernel mode" } };
	const struct upmu_metric *last = NULL;

	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		const struct upmu_metric *metric = &run->metric[m];

		if (metric->missing || !*metric->filter)
			continue;
		if (!last || strcmp(last->source, metric->source) != 0)
			fprintf(out, "%s %s, per %s", last ? ", and" : "Counters:", metric->source,
				metric->scope);
		last = metric;
	}
	if (run->passes > 1)
		fprintf(out, ", in %d passes", run->passes);
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (counts_with(run, filters[i][0]))
			fprintf(out, "; :%s is %s", filters[i][0], filters[i][1]);
	}
	if (last)
		fputs(".\n", out);
	if (counts_with(run, ""))
		fputs("Events with no filter come from Linux or a clock, not from a counter.\n",
		      out);
}

char *upmu_report_legend(const struct upmu_run *run)
{
	char *text = NULL;
	size_t size;
	FILE *out = upmu_xalloc_check(open_memstream(&text, &size));

	fputs("Medians per iteration; +/- is the 95% interval", out);
	for (size_t i = 0; i < run->warnings; i++) {
		if (!strcmp(run->warning[i].code, "flagged")) {
			fputs("; ! marks a value from disturbed samples", out);
			break;
		}
	}
	if (run->tick_ns)
		fprintf(out, ".\nClocks: wall is %.1f MHz ticks (not cycles)", 1e3 / run->tick_ns);
	else
		fputs(".\nClocks: wall is CLOCK_MONOTONIC", out);
	fputs(", cpu is the thread's CPU clock", out);
	if (run->gpu_name)
		fprintf(out, ", gpu is CUDA events on %s", run->gpu_name);
	fputs(".\n", out);
	explain_counts(out, run);
	fclose(out);
	return upmu_xalloc_check(text);
}

int upmu_report_table(FILE *out, const void *data)
{
	struct upmu_table table = { 0 };
	char *legend = upmu_report_legend(data);

	for (int part = 0; upmu_report_fill_table(data, part, &table); part++) {
		upmu_table_print(out, &table);
		upmu_table_free(&table);
		fputc('\n', out);
	}
	fputs(legend, out);
	free(legend);
	return 0;
}
