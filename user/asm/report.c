// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"
#include "lib/macros.h"
#include "report.h"

#define JSON_VERSION 1

static bool is_estimate(enum upmu_source source)
{
	return source == UPMU_SOURCE_CLOCK;
}

/* An estimate comes from a clock, which runs on in the kernel. */
static const char *cycles_filter(const struct asm_request *request, enum upmu_source source)
{
	return is_estimate(source) ? "uk" : upmu_filter_name(request->events.event[0].filter);
}

static void print_source(const struct asm_request *request, enum upmu_source source)
{
	if (is_estimate(source))
		printf("Cycles on CPU %lu are estimated, against a chain of adds: 'upmu doctor' says why none are counted.\n",
		       request->cpu);
	else
		printf("Cycles on CPU %lu are counted, as cycles:%s, through %s.\n", request->cpu,
		       cycles_filter(request, source), asm_source_name(source));
}

static json_t *rounded_json(double value)
{
	return upmu_json_real(round(value * 1e6) / 1e6 + 0.0);
}

/* The keys that every result has, and then the rest, which it takes over. */
static json_t *root_json(const struct asm_request *request, enum upmu_source source, json_t *rest)
{
	json_t *root = json_pack("{si ss si ss sb ss}", "version", JSON_VERSION, "architecture",
				 ASM_ARCHITECTURE, "cpu", (int)request->cpu, "source",
				 asm_source_name(source), "estimated", is_estimate(source),
				 "filter", cycles_filter(request, source));

	return upmu_xalloc_check(json_object_update_new(root, rest) ? NULL : root);
}

static json_t *events_json(const struct asm_request *request, const struct asm_result *result)
{
	json_t *events = json_array();

	for (int i = 0; i < request->events.count; i++) {
		const struct upmu_event *event = &request->events.event[i];
		const struct asm_count *count = &result->count[i];

		upmu_json_append(
			events,
			json_pack("{so ss ss so so}", "name", upmu_json_text(event->name), "filter",
				  upmu_filter_name(event->filter), "unit", count->unit, "value",
				  rounded_json(count->value), "missing",
				  *count->missing ? upmu_json_text(count->missing) : json_null()));
	}
	return events;
}

json_t *asm_result_json(const struct asm_request *request, const struct asm_result *result)
{
	json_t *rest = json_pack(
		"{so so sb si sI sI sI sI so}", "cycles", rounded_json(result->cycles), "ns",
		rounded_json(result->ns), "steady", result->steady, "bytes",
		(int)request->snippet.size, "unroll", (json_int_t)result->unroll, "loops",
		(json_int_t)result->loops, "samples", (json_int_t)result->samples, "dropped",
		(json_int_t)result->dropped, "events", events_json(request, result));

	return root_json(request, result->source, rest);
}

static void print_count(const struct upmu_event *event, const struct asm_count *count)
{
	if (isnan(count->value))
		printf("%12s", "not counted");
	else
		printf("%12.2f", fabs(count->value) < 0.005 ? 0 : count->value);
	printf("  %s%s%s", event->name, event->filter ? ":" : "", upmu_filter_name(event->filter));
	if (*count->missing)
		printf(" (%s)", count->missing);
	else if (*count->unit && strcmp(count->unit, event->name) != 0)
		printf(" (%s)", count->unit);
	putchar('\n');
}

void asm_result_print(const struct asm_request *request, const struct asm_result *result)
{
	if (is_estimate(result->source))
		printf("%12.2f  cycles (estimated)\n", result->cycles);
	else
		print_count(&request->events.event[0], &result->count[0]);
	for (int i = 1; i < request->events.count; i++)
		if (request->events_named || !isnan(result->count[i].value))
			print_count(&request->events.event[i], &result->count[i]);
	printf("%12.2f  ns\n\nPer copy of %zu byte%s, from %lu loop%s of %lu and of %lu copies.\n",
	       result->ns, request->snippet.size, request->snippet.size == 1 ? "" : "s",
	       result->loops, result->loops == 1 ? "" : "s", result->unroll, 2 * result->unroll);
	print_source(request, result->source);
	if (!result->steady && request->loops)
		puts("Unsteady: the runs are too short for the clock, or the quickest disagree by more than 1%; raise --loops or --max-time.");
	else if (!result->steady)
		puts("Unsteady: the quickest samples disagree by more than 1%. The snippet's time varies, or the machine is busy; try a longer --max-time.");
}

json_t *asm_row_json(const struct asm_row *row)
{
	return json_pack("{ss so so sb ss? ss ss ss si}", "name", row->name, "latency",
			 rounded_json(row->latency.cycles), "throughput",
			 rounded_json(row->throughput.cycles), "steady",
			 row->latency.steady && row->throughput.steady, "missing", row->missing,
			 "init", row->init, "latency_snippet", row->latency.text,
			 "throughput_snippet", row->throughput.text, "throughput_count",
			 row->throughput.count);
}

json_t *asm_table_json(const struct asm_table *table, json_t *rows)
{
	return root_json(table->request, table->source, json_pack("{sO}", "instructions", rows));
}

static void add_figure(struct upmu_table *rows, const struct asm_figure *figure)
{
	bool known = !isnan(figure->cycles);

	upmu_table_add(rows, known ? upmu_word("%.2f", figure->cycles).text : "-");
	upmu_table_add(rows, known && !figure->steady ? "?" : "");
}

/* Rows are printed as they are measured, so the columns are sized by what is known before. */
static void add_heading(struct upmu_table *rows)
{
	static const char *const heading[] = { "latency", "?", "throughput", "?" };

	rows->plain = true;
	for (size_t i = 0; i < asm_instruction_count; i++)
		upmu_table_row(rows, asm_instructions[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(heading); i++)
		upmu_table_add(rows, heading[i]);
	upmu_table_clear(rows);
	upmu_table_row(rows, "instruction");
	for (size_t i = 0; i < ARRAY_SIZE(heading); i++)
		upmu_table_add(rows, i % 2 ? "" : heading[i]);
}

bool asm_row_print(struct upmu_table *rows, const struct asm_row *row)
{
	if (!rows->columns)
		add_heading(rows);
	upmu_table_row(rows, row->name);
	add_figure(rows, &row->latency);
	add_figure(rows, &row->throughput);
	if (row->missing)
		upmu_table_add(rows, row->missing);
	upmu_table_print(stdout, rows);
	upmu_table_clear(rows);
	return !row->missing && !(row->latency.steady && row->throughput.steady);
}

void asm_table_print_legend(const struct asm_table *table, bool marked)
{
	puts("\nBoth are in cycles per instruction: in one chain, and in many independent ones.");
	print_source(table->request, table->source);
	if (marked)
		puts("? is unsteady: the quickest samples disagree by more than 1%.");
}
