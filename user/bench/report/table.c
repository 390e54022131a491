// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/macros.h"
#include "table.h"
#include "util/text.h"

#define EVENTS_BESIDE_TIMES 3
#define EVENTS_IN_TABLE 4
/* A flagged value has a sign of its own. */
#define STARRED (~(1U << MARKED_FLAGGED))

struct bench_columns {
	int event[UPMU_MAX_EVENTS], events;
	bool times, gpu, ipc, items, bytes, steady;
	uint32_t marks; /* of any benchmark */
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
		layout->marks |= b->marks & STARRED;
		layout->steady |= !isnan(upmu_report_steady(b));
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
	if (status == STATUS_OK && upmu_marks_of_metric(b, m))
		return upmu_word("%s*", number.text);
	return status == STATUS_OK ? number : upmu_word("%s", upmu_status_names[status]);
}

static void add_cell(const struct bench_row *row, const char *heading, struct upmu_word text)
{
	bool flagged = strpbrk(text.text, "!*") && !row->heading;

	upmu_table_add(row->table, row->heading ? heading : text.text)->colour =
		flagged ? "33" : NULL;
}

/* What the marks are, and the figures that go with them. */
static void add_marks(const struct bench_row *row, const struct upmu_bench *b,
		      const struct bench_columns *columns)
{
	char *codes = upmu_marks_text(b->marks & STARRED);
	int unit = b->run->options.unit;

	if (columns->marks & 1U << MARKED_RARE_COST)
		add_cell(row, "mean", upmu_format_time(b->summary[METRIC_WALL].mean, unit));
	if (columns->marks & 1U << MARKED_ELSEWHERE)
		add_cell(row, "elsewhere", upmu_format_time(upmu_report_elsewhere(b), unit));
	if (columns->steady)
		add_cell(row, "steady", upmu_format_time(upmu_report_steady(b), unit));
	if (columns->marks)
		upmu_table_add(row->table, row->heading ? "marks" : codes)->left = true;
	free(codes);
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
		add_marks(row, b, columns);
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

		if (metric->missing || !*metric->filter || !metric->source)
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
	uint32_t marks = 0;
	size_t size;
	FILE *out = upmu_xalloc_check(open_memstream(&text, &size));

	for_each_bench(b, run)
		marks |= b->reason ? 0 : b->marks;
	if (run->incomplete)
		fprintf(out, "Incomplete: %s.\n", run->incomplete);
	fputs("Medians per iteration; +/- is the 95% interval", out);
	if (marks & ~STARRED)
		fputs("; ! marks a value from disturbed samples", out);
	if (marks & STARRED)
		fputs("; * marks one that is not the whole truth, and the warnings say why", out);
	if (run->tick_ns)
		fprintf(out, ".\nClocks: wall is %.1f MHz ticks (not cycles)", 1e3 / run->tick_ns);
	else
		fputs(".\nClocks: wall is CLOCK_MONOTONIC", out);
	fputs(", cpu is the thread's CPU clock", out);
	if (run->gpu_name)
		fprintf(out, ", gpu is CUDA events on %s", run->gpu_name);
	fputs(".\n", out);
	if (run->options.reset >= RESET_LIGHT)
		fprintf(out, "--reset %s trims the heap%s between samples, which adds %s.\n",
			upmu_reset_names[run->options.reset],
			run->options.reset == RESET_HEAVY ? " and evicts the caches" : "",
			run->options.warmup_ns ? "what wall has over steady" :
						 "page faults and cache misses");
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
	/* It may hold a benchmark's name. */
	for (char *rest, *line = strtok_r(legend, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		upmu_put_terminal(out, line);
		fputc('\n', out);
	}
	free(legend);
	return 0;
}
