// SPDX-License-Identifier: MIT
/*
 * Repetitions within a process share its luck, so together they give one value. CPU time and perf's
 * counters are those of the benchmark's own threads, and the file does not say what others did.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "bench/schema.h"
#include "util/alloc.h"
#include "util/stats.h"
#include "util/text.h"
#include "google.h"
#include "lib/event.h"
#include "load.h"

/* Of the first thread's CPU time: more than the idle helper threads of a library take. */
#define OTHERS_SHARE 0.1
/* Of wall time to CPU time. A thread that never waits stays within a few per cent of 1. */
#define WAITED_RATIO 1.5

/* The numbers that are no counters. Rates follow from the times. */
static const char *const bookkeeping[] = { "family_index",
					   "per_family_instance_index",
					   "repetitions",
					   "repetition_index",
					   "threads",
					   "iterations",
					   "items_per_second",
					   "bytes_per_second",
					   "real_time",
					   "cpu_time",
					   NULL };
/* What the library measures apart, in a way that does not depend on the timed iterations. */
static const char *const memory_counters[] = { "allocs_per_iter", "max_bytes_used", NULL };

/* The entries of one benchmark that have figures. */
struct repetitions {
	struct compare_benchmark *benchmark;
	struct compare_entry *entry;
	double *value; /* room for one of each */
	size_t count;
	unsigned int flaws; /* of CPU time and events */
};

static bool is_among(const char *word, const char *const *list)
{
	while (*list && strcmp(*list, word) != 0)
		list++;
	return *list;
}

/* Whether its times cover several threads, so that they cannot be weighed against each other. */
static bool is_threaded(const struct compare_entry *entry)
{
	return compare_number(entry->json, "threads") > 1 || strstr(entry->name, "/process_time") ||
	       (!json_object_get(entry->json, "threads") && strstr(entry->name, "/threads:"));
}

/* Whether the kernel saw work that no benchmark of the run accounts for. */
static bool others_worked(const struct compare_reader *reader,
			  const struct compare_entries *entries)
{
	double reported = 0, ns;

	for (size_t i = 0; i < entries->count; i++) {
		const struct compare_entry *entry = &entries->entry[i];

		if (is_threaded(entry))
			return false;
		if (!compare_clock(reader, entry, "cpu_time", &ns))
			reported += fmax(ns * compare_number(entry->json, "iterations"), 0);
	}
	/* If the first thread ran for less, it was a script's, and the benchmarks are the others. */
	return reported > 0 && reader->process.main >= reported &&
	       reader->process.others > OTHERS_SHARE * reader->process.main;
}

/* Keeps the repetitions that ended well, or else the best aggregate, and notes the others. */
static void choose_entries(struct repetitions *r, const struct compare_reader *reader,
			   const struct compare_entry *first)
{
	const struct compare_entry *aggregate = NULL;
	const char *message = NULL;
	double lost = 0;

	for (const struct compare_entry *e = first; e < first + first->rest; e++) {
		bool failed = json_is_true(json_object_get(e->json, "error_occurred"));

		if (failed || json_is_true(json_object_get(e->json, "skipped"))) {
			message = upmu_json_string(e->json,
						   failed ? "error_message" : "skip_message");
			r->benchmark->failed |= failed;
			lost++;
		} else if (!e->aggregate && !upmu_json_says(e->json, "run_type", "aggregate")) {
			r->entry[r->count++] = *e;
		} else if (e->aggregate && (!strcmp(e->aggregate, "median") ||
					    (!aggregate && !strcmp(e->aggregate, "mean")))) {
			aggregate = e;
		}
	}
	if (lost)
		compare_note_add(reader->side, r->benchmark->failed ? NOTE_FAILED : NOTE_SKIPPED,
				 first->name,
				 upmu_xasprintf("%g of %g repetitions %s (%s)", lost,
						lost + (double)r->count,
						r->benchmark->failed ? "failed" : "did not run",
						message ? message : "no reason is given"));
	if (!r->count && aggregate)
		r->entry[r->count++] = *aggregate;
}

/* An aggregate has the repetitions that ended well for its iterations. */
static void check_aggregate(struct repetitions *r, const struct compare_reader *reader)
{
	double asked = compare_number(r->entry->json, "repetitions");
	double made = compare_number(r->entry->json, "iterations");

	if (!r->entry->aggregate || !(made < asked))
		return;
	r->benchmark->failed = true;
	compare_note_add(
		reader->side, NOTE_FAILED, r->entry->name,
		upmu_xasprintf("%g of %g repetitions failed or did not run", asked - made, asked));
}

/* The least that any repetition shows. Time spent queued for a CPU, where known, is no waiting. */
static double wall_per_cpu(const struct repetitions *r, const struct compare_reader *reader)
{
	double least = NAN, wall, cpu;

	if (is_threaded(r->entry) || strstr(r->entry->name, "/manual_time"))
		return NAN;
	for (size_t i = 0; i < r->count; i++) {
		double iterations = fmax(compare_number(r->entry[i].json, "iterations"), 1);

		compare_clock(reader, &r->entry[i], "real_time", &wall);
		compare_clock(reader, &r->entry[i], "cpu_time", &cpu);
		least = fmin(least, (wall - reader->process.queued / iterations) / cpu);
	}
	return least;
}

static int read_clock(struct repetitions *r, const struct compare_reader *reader, const char *key,
		      unsigned int flaws)
{
	struct compare_series *series;
	size_t count = 0;

	for (size_t i = 0; i < r->count; i++) {
		if (compare_clock(reader, &r->entry[i], key, &r->value[count]))
			return -EINVAL;
		if (!isnan(r->value[count]))
			count++;
	}
	if (!json_object_get(r->entry->json, key))
		return 0;
	series = compare_series_add(r->benchmark, key);
	series->time = true;
	compare_value_add(reader->side, series, upmu_stats_median(r->value, count))->flaws = flaws;
	return 0;
}

static bool names_event(const char *name)
{
	struct upmu_events events;

	/* The file may be another CPU's, whose events this machine does not know: UOPS:ANY. */
	if (strchr(name, ':') && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
		return true;
	/* A word such as "read" is no raw code, and "ticks" is upmu's name alone. */
	return name[strspn(name, "rabcdefRABCDEF")] && !upmu_events_parse(&events, name) &&
	       events.event[0].kind != UPMU_EVENT_TICKS;
}

/* libpfm4 is slow to say no, and a file has the same few counters for every benchmark. */
static bool is_event(struct compare_side *side, const char *name)
{
	uint32_t *known = upmu_map_at_text(&side->events, name);

	if (*known == UPMU_MAP_NONE)
		*known = names_event(name);
	return *known;
}

/* Takes the counter from every repetition, unless an earlier one has brought it up. */
static void read_counter(struct repetitions *r, const struct compare_reader *reader,
			 const char *key, const char *name)
{
	struct compare_series *series = compare_series_add(r->benchmark, name);
	struct compare_value *value;
	size_t count = 0;

	if (series->values && series->value[series->values - 1].run == reader->side->runs)
		return;
	for (size_t i = 0; i < r->count; i++) {
		const json_t *json = json_object_get(r->entry[i].json, key);

		if (json_is_number(json))
			r->value[count++] = json_number_value(json);
	}
	series->counter = true;
	value = compare_value_add(reader->side, series, upmu_stats_median(r->value, count));
	value->exact = count > 1 && r->value[0] == r->value[count - 1];
	/* The library divides these by the iterations. A program's own may be totals. */
	if (is_event(reader->side, name))
		value->flaws = r->flaws;
	else if (r->entry->aggregate)
		value->iterations = NAN;
	else if (!is_among(name, memory_counters))
		value->iterations = fmax(compare_number(r->entry->json, "iterations"), 0);
}

static void read_counters(struct repetitions *r, const struct compare_reader *reader, json_t *entry)
{
	const char *key;
	json_t *json;

	json_object_foreach(entry, key, json) {
		char *name, *again;

		if (!json_is_number(json) || is_among(key, bookkeeping))
			continue;
		/* A counter named after one of the library's keys needs the suffix beside a time. */
		name = upmu_xstrdup(key);
		again = strstr(name, REPEATED_KEY);
		if (again && strncmp(name, "real_time", 9) != 0 &&
		    strncmp(name, "cpu_time", 8) != 0)
			*again = '\0';
		read_counter(r, reader, key, name);
		free(name);
	}
}

static int read_benchmark(const struct compare_reader *reader, const struct compare_entry *first,
			  unsigned int flaws)
{
	struct repetitions r = {
		.benchmark = compare_benchmark_add(reader->side, first->name, first->ordinal),
		.entry = upmu_xcalloc(first->rest, sizeof(*r.entry)),
		.value = upmu_xcalloc(first->rest, sizeof(*r.value)),
		.flaws = flaws,
	};
	int err = 0;

	choose_entries(&r, reader, first);
	if (!r.count)
		goto out;
	check_aggregate(&r, reader);
	if (!r.flaws)
		r.flaws =
			compare_waited(reader, first->name, wall_per_cpu(&r, reader), WAITED_RATIO);
	err = read_clock(&r, reader, "real_time", 0);
	if (!err)
		err = read_clock(&r, reader, "cpu_time", r.flaws);
	for (size_t i = 0; !err && i < r.count; i++)
		read_counters(&r, reader, r.entry[i].json);
out:
	free(r.entry);
	free(r.value);
	return err;
}

int compare_read_google(const struct compare_reader *reader, const struct compare_entries *entries)
{
	const json_t *context = json_object_get(reader->root, "context");
	unsigned int flaws = others_worked(reader, entries) ? FLAW_ELSEWHERE : 0;
	int err = 0;

	if (flaws)
		compare_note_add(
			reader->side, MARK_ELSEWHERE, NULL,
			upmu_xasprintf(
				"other threads or processes took %.0f%% as much CPU time as the main thread, and CPU time and counts leave them out; compare wall time, use MeasureProcessCPUTime(), or leave such benchmarks out with --filter",
				100 * reader->process.others / reader->process.main));
	if (json_is_true(json_object_get(context, "cpu_scaling_enabled")))
		compare_note_add(
			reader->side, "frequency-scaling", NULL,
			upmu_xstrdup(
				"frequency scaling is on, so times follow the clock speed; run 'cpupower frequency-set -g performance'"));
	for (size_t i = 0; !err && i < entries->count; i += entries->entry[i].rest)
		err = read_benchmark(reader, &entries->entry[i], flaws);
	return err;
}
