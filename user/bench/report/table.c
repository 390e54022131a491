// SPDX-License-Identifier: MIT
/* The tables for people. A few events stand beside the times; more get tables of their own. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/macros.h"
#include "report.h"

#define EVENTS_BESIDE_TIMES 3
#define EVENTS_IN_TABLE 4

struct bench_columns {
	int event[UPMU_MAX_EVENTS], events;
	bool times, gpu, ipc, items, bytes;
};

static bool lay_out(const struct upmu_run *run, int part, struct bench_columns *layout)
{
	int shown[UPMU_MAX_EVENTS], count = 0, first = 0;

	*layout =
		(struct bench_columns){ .times = !part, .gpu = upmu_report_shows(run, METRIC_GPU) };
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		if (upmu_report_shows(run, m))
			shown[count++] = m;
	}
	if (count > EVENTS_BESIDE_TIMES)
		first = part ? (part - 1) * EVENTS_IN_TABLE : count;
	else if (part)
		return false;
	for (int i = first; i < count && i < first + EVENTS_IN_TABLE; i++)
		layout->event[layout->events++] = shown[i];
	for_each_bench(b, run) {
		layout->ipc |= !isnan(upmu_report_ipc(b));
		layout->items |= !isnan(upmu_report_rate(b, b->items));
		layout->bytes |= !isnan(upmu_report_rate(b, b->bytes));
	}
	return layout->times || layout->events;
}

static void add_metric(struct upmu_table *table, const struct upmu_bench *b, int m)
{
	enum upmu_status status = upmu_report_status(b, m);
	double median = b->summary[m].median.center;
	struct upmu_word word;

	if (!strcmp(b->run->metric[m].unit, "ns"))
		word = upmu_format_time(median, b->run->options.unit);
	else
		word = upmu_format_count(median);
	if (status == STATUS_ABSENT)
		word = upmu_word("-");
	else if (status == STATUS_UNSUPPORTED && m == METRIC_GPU)
		word = upmu_word("unavailable");
	else if (status == STATUS_FLAGGED && !isnan(median))
		word = upmu_word("%s!", word.text);
	else if (status != STATUS_OK)
		word = upmu_word("%s", upmu_status_names[status]);
	upmu_table_add(table, word.text)->colour = status == STATUS_FLAGGED ? "33" : NULL;
}

static void add_heading(struct upmu_table *table, const struct upmu_run *run,
			const struct bench_columns *l)
{
	upmu_table_row(table, "benchmark");
	if (l->times) {
		upmu_table_add(table, "wall");
		upmu_table_add(table, "+/-");
		upmu_table_add(table, "min");
		upmu_table_add(table, "cpu");
		if (l->gpu)
			upmu_table_add(table, "gpu");
	}
	for (int i = 0; i < l->events; i++)
		upmu_table_add(table, run->metric[l->event[i]].key);
	if (!l->times)
		return;
	if (l->ipc)
		upmu_table_add(table, "IPC");
	if (l->items)
		upmu_table_add(table, "items");
	if (l->bytes)
		upmu_table_add(table, "bytes");
	upmu_table_add(table, "samples");
	upmu_table_add(table, "dropped");
}

static void add_row(struct upmu_table *table, const struct upmu_bench *b,
		    const struct bench_columns *l)
{
	const struct upmu_summary *wall = &b->summary[METRIC_WALL];
	double error = upmu_summary_error(wall), ipc = upmu_report_ipc(b);

	if (l->times) {
		add_metric(table, b, METRIC_WALL);
		upmu_table_add(table,
			       isfinite(error) ? upmu_word("%.1f%%", 100 * error).text : "-");
		upmu_table_add(table, upmu_format_time(wall->min, b->run->options.unit).text);
		add_metric(table, b, METRIC_CPU);
		if (l->gpu)
			add_metric(table, b, METRIC_GPU);
	}
	for (int i = 0; i < l->events; i++)
		add_metric(table, b, l->event[i]);
	if (!l->times)
		return;
	if (l->ipc)
		upmu_table_add(table, isnan(ipc) ? "-" : upmu_word("%.2f", ipc).text);
	if (l->items)
		upmu_table_add(table, upmu_format_rate(upmu_report_rate(b, b->items), "").text);
	if (l->bytes)
		upmu_table_add(table, upmu_format_rate(upmu_report_rate(b, b->bytes), "B").text);
	upmu_table_add(table, upmu_word("%zu", wall->used).text);
	upmu_table_add(table, upmu_word("%zu", wall->dropped).text);
}

bool upmu_report_fill_table(const struct upmu_run *run, int part, struct upmu_table *table)
{
	struct bench_columns layout;

	if (!lay_out(run, part, &layout))
		return false;
	add_heading(table, run, &layout);
	for_each_bench(b, run) {
		upmu_table_row(table, b->name);
		if (b->reason)
			upmu_table_add(table, b->failed ? "failed" : "skipped");
		else
			add_row(table, b, &layout);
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
