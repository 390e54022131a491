// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "counters.h"

#define OPEN_OPTIONS(from, more)                                                                 \
	(&(struct upmu_options){ sizeof(struct upmu_options), UPMU_ALLOW_MISSING | (more), from, \
				 0, 0 })

static void add_metric(struct upmu_run *run, const char *event, const char *filter,
		       const char *unit)
{
	char *key = upmu_xasprintf("%s%s%s", event, *filter ? ":" : "", filter);

	for (int m = 0; m < run->metrics; m++) {
		if (!strcmp(run->metric[m].key, key)) {
			free(key);
			return;
		}
	}
	run->metric[run->metrics++] = (struct upmu_metric){ .key = upmu_arena_adopt(key),
							    .event = upmu_arena_strdup(event),
							    .filter = upmu_arena_strdup(filter),
							    .unit = upmu_arena_strdup(unit) };
}

static void add_clock(struct upmu_run *run, const char *name, const char *source, const char *scope)
{
	add_metric(run, name, "", "ns");
	run->metric[run->metrics - 1].source = source;
	run->metric[run->metrics - 1].scope = scope;
}

/* The clock source takes any valid list and touches no counter, so it serves as the parser. */
static int add_events(struct upmu_run *run)
{
	struct upmu *u;
	int error = upmu_open(&u, run->options.events, OPEN_OPTIONS(UPMU_SOURCE_CLOCK, 0));

	if (error < 0)
		return error;
	for (int i = 0; i < upmu_event_count(u); i++)
		add_metric(run, upmu_event_name(u, i), upmu_event_filter(u, i),
			   upmu_event_unit(u, i));
	upmu_close(u);
	return 0;
}

/* Fills run->slot with the events of one pass, and returns their list. */
static char *select_pass(struct upmu_run *run, int pass)
{
	char *list = upmu_xstrdup("");

	run->slots = 0;
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		if (run->metric[m].pass != pass)
			continue;
		upmu_xjoin(&list, ",", run->metric[m].key);
		run->slot[run->slots++] = m;
	}
	return list;
}

/* Returns how many events got a counter. The others stay in the first pass. */
static int plan_passes(struct upmu_run *run)
{
	char *list = select_pass(run, 0);
	int pass[UPMU_MAX_EVENTS], placed = 0;
	int passes =
		upmu_plan_passes(list, OPEN_OPTIONS(run->options.source, run->open_flags), pass);

	free(list);
	for (int i = 0; passes > 0 && i < run->slots; i++) {
		if (pass[i] >= 0) {
			run->metric[run->slot[i]].pass = pass[i];
			placed++;
		}
	}
	run->passes = passes > 1 ? passes : 1;
	return placed;
}

int upmu_counters_plan(struct upmu_run *run)
{
	int error;

	add_clock(run, "real_time", run->tick_ns ? "ticks" : "CLOCK_MONOTONIC", "wall");
	add_clock(run, "cpu_time", "CLOCK_THREAD_CPUTIME_ID", "thread");
	add_clock(run, "gpu_time", "CUDA events", "stream");
	error = add_events(run);
	if (error)
		return error;
	for_each_bench(b, run) {
		b->series = upmu_arena_calloc(run->metrics, sizeof(*b->series));
		b->summary = upmu_arena_calloc(run->metrics, sizeof(*b->summary));
		b->series[METRIC_WALL].holds_rare = b->series[METRIC_CPU].holds_rare = true;
	}
	/* A lease takes the PMU from everyone else, so it is asked for by name, or as a last resort. */
	if (run->options.source == UPMU_SOURCE_MODULE)
		run->open_flags = UPMU_LEASE;
	if (!plan_passes(run) && run->options.source == UPMU_SOURCE_ANY) {
		run->open_flags = UPMU_LEASE;
		if (!plan_passes(run))
			run->open_flags = 0;
	}
	return 0;
}

/* When the counters are refused, the clocks and software events still run. */
static int open_or_fall_back(struct upmu_run *run, const char *list, char **refusal)
{
	int error =
		upmu_open(&run->counters, list, OPEN_OPTIONS(run->options.source, run->open_flags));

	if (error >= 0 || run->options.source != UPMU_SOURCE_ANY)
		return error;
	*refusal = upmu_xstrdup(upmu_error());
	return upmu_open(&run->counters, list, OPEN_OPTIONS(UPMU_SOURCE_CLOCK, 0));
}

int upmu_counters_open(struct upmu_run *run, int pass)
{
	char *list = select_pass(run, pass), *refusal = NULL;
	int error = run->slots ? open_or_fall_back(run, list, &refusal) : 0, counted = 0;

	run->pass = pass;
	if (error < 0)
		run->counters = NULL;
	for (int i = 0; run->counters && i < run->slots; i++) {
		struct upmu_metric *metric = &run->metric[run->slot[i]];
		const char *missing = upmu_event_missing(run->counters, i);

		if (missing)
			metric->missing = upmu_arena_strdup(refusal ? refusal : missing);
		metric->source = upmu_source_name(upmu_source(run->counters));
		metric->scope = upmu_scope_name(*metric->filter ? upmu_scope(run->counters) :
								  UPMU_SCOPE_THREAD);
		if (!missing)
			counted++;
	}
	if (!counted)
		upmu_counters_close(run);
	free(refusal);
	free(list);
	return error < 0 ? error : 0;
}

void upmu_counters_close(struct upmu_run *run)
{
	upmu_close(run->counters);
	run->counters = NULL;
	run->slots = 0;
}

int upmu_counters_find(const struct upmu_run *run, const char *event, const char *filter)
{
	for (int m = METRIC_EVENTS; m < run->metrics; m++) {
		const struct upmu_metric *metric = &run->metric[m];

		if (!metric->missing && !strcmp(metric->event, event) &&
		    (!filter || !strcmp(metric->filter, filter)))
			return m;
	}
	return -1;
}

bool upmu_metric_follows_wall(const struct upmu_run *run, int metric)
{
	return metric != METRIC_CPU && *run->metric[metric].unit;
}

enum upmu_status upmu_metric_status(const struct upmu_bench *b, int metric)
{
	const struct upmu_metric *what = &b->run->metric[metric];
	const struct upmu_summary *summary = &b->summary[metric];

	if (b->reason || (metric == METRIC_GPU && !b->wants_gpu))
		return STATUS_ABSENT;
	if (what->missing)
		return STATUS_UNSUPPORTED;
	/* The run ended before this event's pass. */
	if (!b->series[metric].count)
		return STATUS_ABSENT;
	if (!summary->used || (summary->disturbed && upmu_metric_follows_wall(b->run, metric)))
		return STATUS_FLAGGED;
	return STATUS_OK;
}
