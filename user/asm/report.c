// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"
#include "cli/cli.h"
#include "report.h"

#define JSON_VERSION 1

static bool is_estimate(enum upmu_source source)
{
	return source == UPMU_SOURCE_CLOCK;
}

const char *asm_source_name(enum upmu_source source)
{
	return is_estimate(source) ? "estimate" : upmu_source_name(source);
}

/* An estimate comes from a clock, which runs on in the kernel. */
static const char *cycles_filter(const struct asm_request *request, enum upmu_source source)
{
	return is_estimate(source) ? "uk" : upmu_filter_name(request->events.event[0].filter);
}

void asm_print_source(const struct asm_request *request, enum upmu_source source)
{
	if (is_estimate(source))
		printf("Cycles on CPU %u are estimated, against a chain of adds: 'upmu doctor' says why none are counted.\n",
		       request->cpu);
	else
		printf("Cycles on CPU %u are counted, as cycles:%s, through %s.\n", request->cpu,
		       cycles_filter(request, source), asm_source_name(source));
}

json_t *asm_json_number(double value)
{
	return isfinite(value) ? json_real(round(value * 1e6) / 1e6 + 0.0) : json_null();
}

json_t *asm_json_start(const struct asm_request *request, enum upmu_source source)
{
	return json_pack("{si ss si ss sb ss}", "version", JSON_VERSION, "architecture",
			 ASM_ARCHITECTURE, "cpu", request->cpu, "source", asm_source_name(source),
			 "estimated", is_estimate(source), "filter",
			 cycles_filter(request, source));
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
				  asm_json_number(count->value), "missing",
				  *count->missing ? upmu_json_text(count->missing) : json_null()));
	}
	return events;
}

static int print_json(const struct asm_request *request, const struct asm_result *result)
{
	json_t *root = asm_json_start(request, result->source);
	json_t *rest = json_pack(
		"{so so sb si sI sI sI sI so}", "cycles", asm_json_number(result->cycles), "ns",
		asm_json_number(result->ns), "steady", result->steady, "bytes",
		(int)request->snippet.size, "unroll", (json_int_t)result->unroll, "loops",
		(json_int_t)result->loops, "samples", (json_int_t)result->samples, "dropped",
		(json_int_t)result->dropped, "events", events_json(request, result));

	if (json_object_update_new(root, rest)) {
		json_decref(root);
		root = NULL;
	}
	return cli_print_json(root);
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

static void print_text(const struct asm_request *request, const struct asm_result *result)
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
	asm_print_source(request, result->source);
	if (!result->steady && request->loops)
		puts("Unsteady: the runs are too short for the clock, or the quickest disagree by more than 1%; raise --loops or --max-time.");
	else if (!result->steady)
		puts("Unsteady: the quickest samples disagree by more than 1%. The snippet's time varies, or the machine is busy; try a longer --max-time.");
}

int asm_report(const struct asm_request *request, const struct asm_result *result, bool json)
{
	if (json)
		return print_json(request, result);
	print_text(request, result);
	return CLI_OK;
}
