// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/macros.h"
#include "csv.h"
#include "util/text.h"

static void put_number(FILE *out, double value)
{
	fputc(',', out);
	if (isfinite(value))
		fprintf(out, "%.*g", value == round(value) ? 17 : 9, value);
}

/* A number that cannot be trusted is a word here, so that no spreadsheet adds it up. */
static void put_metric(FILE *out, const struct upmu_bench *b, int m, double value)
{
	enum upmu_status status = upmu_metric_status(b, m);

	if (status != STATUS_OK)
		upmu_put_next_csv(out, status == STATUS_ABSENT ? "" : upmu_status_names[status]);
	else if (m < METRIC_EVENTS)
		put_number(out, upmu_ns_to(value, upmu_report_unit(b->run)));
	else
		put_number(out, value);
}

static void put_heading(FILE *out, const struct upmu_run *run)
{
	fputs("name,status,iterations,samples,dropped,time_unit,real_time,real_time_low,real_time_high,"
	      "real_time_min,cpu_time,gpu_time,items_per_second,bytes_per_second,ipc",
	      out);
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		const char *unit = run->metric[m].unit;
		char *name = upmu_xasprintf(*unit ? "%s (%s)" : "%s", run->metric[m].key, unit);

		upmu_put_next_csv(out, name);
		free(name);
	}
	fputs(",real_time_mean,cpu_time_mean,elsewhere_time,steady_time,wall_clock,counter_source,counter_scope,notes\n",
	      out);
}

/* The codes of the warnings about the whole run, for the caller to free. */
static char *run_codes(const struct upmu_run *run)
{
	char *codes = upmu_xstrdup("");

	for (size_t i = 0; i < run->warnings && !run->warning[i].bench; i++) {
		if (!i || strcmp(run->warning[i].code, run->warning[i - 1].code) != 0)
			upmu_xjoin(&codes, " ", run->warning[i].code);
	}
	return codes;
}

static void put_notes(FILE *out, const struct upmu_bench *b, const char *codes)
{
	char *notes = upmu_marks_text(b->marks);

	if (*codes)
		upmu_xjoin(&notes, " ", codes);
	upmu_put_next_csv(out, b->reason ? b->reason : notes);
	free(notes);
}

static const char *status_word(const struct upmu_bench *b)
{
	if (!b->reason)
		return "ok";
	return b->failed ? "failed" : "skipped";
}

static void put_row(FILE *out, const struct upmu_bench *b, const char *codes)
{
	const struct upmu_run *run = b->run;
	const struct upmu_summary *wall = &b->summary[METRIC_WALL];
	const double times[] = { wall->median.center, wall->median.low, wall->median.high,
				 wall->min };
	const struct upmu_metric *counter = &run->metric[METRIC_EVENTS];

	upmu_put_csv(out, b->name);
	upmu_put_next_csv(out, status_word(b));
	fprintf(out, ",%" PRIu64 ",%zu,%zu,%s", b->batch * wall->used, wall->used, wall->dropped,
		upmu_unit_name(upmu_report_unit(run)));
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		put_metric(out, b, METRIC_WALL, times[i]);
	put_metric(out, b, METRIC_CPU, b->summary[METRIC_CPU].median.center);
	put_metric(out, b, METRIC_GPU, b->summary[METRIC_GPU].median.center);
	put_number(out, wall->disturbed ? NAN : upmu_report_rate(b, b->items));
	put_number(out, wall->disturbed ? NAN : upmu_report_rate(b, b->bytes));
	put_number(out, upmu_report_ipc(b));
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		put_metric(out, b, m, b->summary[m].median.center);
		if (*run->metric[m].filter && !run->metric[m].missing && run->metric[m].source)
			counter = &run->metric[m];
	}
	put_metric(out, b, METRIC_WALL, wall->mean);
	put_metric(out, b, METRIC_CPU, b->summary[METRIC_CPU].mean);
	put_number(out, upmu_ns_to(upmu_report_elsewhere(b), upmu_report_unit(run)));
	put_number(out, upmu_ns_to(upmu_report_steady(b), upmu_report_unit(run)));
	upmu_put_next_csv(out, run->metric[METRIC_WALL].source);
	upmu_put_next_csv(out, counter->source ? counter->source : "");
	upmu_put_next_csv(out, counter->scope ? counter->scope : "");
	put_notes(out, b, codes);
	fputc('\n', out);
}

int upmu_report_csv(FILE *out, const void *data)
{
	const struct upmu_run *run = data;
	char *codes = run_codes(run);

	put_heading(out, run);
	for_each_bench(b, run)
		put_row(out, b, codes);
	free(codes);
	return 0;
}
