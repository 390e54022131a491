// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "bench/schema.h"
#include "util/alloc.h"
#include "util/text.h"
#include "harness.h"
#include "lib/macros.h"

/*
 * x86 counts an instruction and a branch for each interrupt. The timer's is the steady one, at up to
 * 1,000 Hz; a few counts for each tick allow for the others.
 */
#define TICK_NS 1e6
#define COUNTS_PER_TICK 4
/* Per iteration. A difference below this is no change of the code that every iteration runs. */
#define RESOLUTION 0.01
#define UNLIKELY 1e-3
/* A release with no marks saw threads, but a child process only shows as far more wall time. */
#define WAITED_RATIO 3

static const char *const clocks[] = { "real_time", "cpu_time", "gpu_time" };

static bool is_clock(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (!strcmp(key, clocks[i]))
			return true;
	}
	return false;
}

static bool has_mark(const json_t *object, const char *code)
{
	const json_t *mark;
	size_t i;

	json_array_foreach(json_object_get(object, RESULTS_MARKS), i, mark) {
		if (json_is_string(mark) && !strcmp(json_string_value(mark), code))
			return true;
	}
	return false;
}

/* A metric's own marks, or else its benchmark's. */
static bool bears(const json_t *entry, const json_t *metric, const char *code)
{
	return has_mark(json_object_get(metric, RESULTS_MARKS) ? metric : entry, code);
}

/* @scale is the ns in the metric's unit, or 1 for a count. */
static void apply_marks(struct compare_value *value, const json_t *entry, const json_t *metric,
			double scale)
{
	if (bears(entry, metric, MARK_ELSEWHERE))
		value->flaws |= FLAW_ELSEWHERE;
	if (bears(entry, metric, MARK_RARE_COST))
		value->mean = compare_number(metric, "mean") * scale;
	/* A status from a later release is no reason for trust either. */
	if (metric && !upmu_json_says(metric, "status", "ok"))
		value->flaws |= FLAW_FLAGGED;
}

/* Interrupts only add, so where they can explain all the variation, the least sample is the count. */
static void allow_for_interrupts(struct compare_value *value, const json_t *entry,
				 const json_t *metric, double wall_ns)
{
	double samples = (double)json_array_size(json_object_get(metric, "samples"));
	double batch = compare_number(entry, "batch"), least = compare_number(metric, "min");
	double ticks = batch * wall_ns / TICK_NS, per_tick = COUNTS_PER_TICK / batch;

	if (!(batch >= 1 && ticks >= 0) || samples < 2)
		return;
	value->reach = RESOLUTION + per_tick * (ticks + 1);
	/* Among short samples, one will have met no interrupt. */
	value->slack = pow(ticks, samples) < UNLIKELY ? RESOLUTION : value->reach;
	if (!value->exact && least >= 0 &&
	    compare_number(metric, "mean") - least <=
		    RESOLUTION + per_tick * (ticks + 1 / samples)) {
		value->value = least;
		value->exact = true;
	}
}

/* Trimming the heap costs nothing if the samples are known to have taken no page faults for it. */
static bool pays_for_trim(const struct compare_reader *reader, const json_t *entry)
{
	const json_t *faults = json_object_get(json_object_get(entry, "metrics"), "page-faults");

	if (!upmu_json_says(json_object_get(reader->root, "context"), "reset", "light") ||
	    compare_number(faults, "median") == 0)
		return false;
	/* Only a run that timed a plain loop can have the mark. */
	return !json_object_get(entry, "steady_time") || has_mark(entry, MARK_PAGE_FAULTS);
}

static bool counts_code(const json_t *metric)
{
	return upmu_json_says(metric, "event", "instructions") ||
	       upmu_json_says(metric, "event", "branches");
}

static int read_events(const struct compare_reader *reader, const struct compare_entry *entry,
		       struct compare_benchmark *benchmark, unsigned int flaws, double wall_ns)
{
	bool x86 =
		upmu_json_says(json_object_get(reader->root, "context"), "architecture", "x86_64");
	const char *key;
	json_t *metric;

	json_object_foreach(json_object_get(entry->json, "metrics"), key, metric) {
		double ns = compare_ns_in(upmu_json_string(metric, "unit")), median;
		double scale = ns ? ns : 1;
		struct compare_series *series;
		struct compare_value *value;

		if (is_clock(key) || upmu_json_says(metric, "status", "unsupported"))
			continue;
		if (compare_cost(reader, entry, key, json_object_get(metric, "median"), &median))
			return -EINVAL;
		series = compare_series_add(benchmark, key);
		series->time = ns > 0;
		value = compare_value_add(reader->side, series, median * scale);
		value->exact = json_is_true(json_object_get(metric, "exact"));
		value->flaws = flaws;
		apply_marks(value, entry->json, metric, scale);
		/* A page fault is the kernel's work. */
		if (counts_code(metric) && upmu_json_says(metric, "filter", "u"))
			value->flaws &= ~FLAW_TRIMMED;
		if (x86 && counts_code(metric))
			allow_for_interrupts(value, entry->json, metric, wall_ns);
		/* A cost that fewer than half of the samples bear leaves the median on the floor. */
		if (!ns && !value->exact && median == compare_number(metric, "min"))
			value->value = fmax(median, compare_number(metric, "mean"));
	}
	return 0;
}

/* @threads: a run of a release with no marks warned of other threads, and cannot say whose. */
static int read_benchmark(const struct compare_reader *reader, const struct compare_entry *entry,
			  bool threads)
{
	struct compare_benchmark *benchmark =
		compare_benchmark_add(reader->side, entry->name, entry->ordinal);
	const json_t *context = json_object_get(reader->root, "context");
	double ns[ARRAY_SIZE(clocks)];
	unsigned int flaws = 0, trimmed = pays_for_trim(reader, entry->json) ? FLAW_TRIMMED : 0;

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (compare_clock(reader, entry, clocks[i], &ns[i]))
			return -EINVAL;
	}
	if (!json_object_get(entry->json, RESULTS_MARKS))
		flaws = threads ? FLAW_ELSEWHERE :
				  compare_waited(reader, entry->name, ns[0] / ns[1], WAITED_RATIO);
	if (flaws & FLAW_ELSEWHERE || has_mark(entry->json, MARK_ELSEWHERE))
		reader->side->threads_pinned |= compare_number(context, "pinned_cpu") >= 0;
	reader->side->rare_cost |= has_mark(entry->json, MARK_RARE_COST);

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		const json_t *metric =
			json_object_get(json_object_get(entry->json, "metrics"), clocks[i]);
		struct compare_series *series;
		struct compare_value *value;

		if (!json_object_get(entry->json, clocks[i]))
			continue;
		series = compare_series_add(benchmark, clocks[i]);
		series->time = true;
		value = compare_value_add(reader->side, series, ns[i]);
		value->flaws = strcmp(clocks[i], "cpu_time") ? trimmed : flaws | trimmed;
		apply_marks(value, entry->json, metric,
			    compare_ns_in(upmu_json_string(metric, "unit")));
	}
	return read_events(reader, entry, benchmark, flaws | trimmed, ns[0]);
}

static const char *text_or(const json_t *object, const char *key, const char *otherwise)
{
	const char *text = upmu_json_string(object, key);

	return text ? text : otherwise;
}

/* Returns whether one is of other threads in the whole run. */
static bool read_warnings(const struct compare_reader *reader)
{
	const json_t *warning, *incomplete = json_object_get(reader->root, RESULTS_INCOMPLETE);
	bool threads = false;
	size_t i;

	json_array_foreach(json_object_get(reader->root, "warnings"), i, warning) {
		const char *code = text_or(warning, "code", "warning");

		compare_note_add(reader->side, code, upmu_json_string(warning, "benchmark"),
				 upmu_xstrdup(text_or(warning, "message", code)));
		threads |= !strcmp(code, "threads");
	}
	if (incomplete)
		compare_note_add(
			reader->side, RESULTS_INCOMPLETE, NULL,
			upmu_xasprintf("the run ended early (%s); run it again",
				       text_or(incomplete, "reason", "no reason is given")));
	return threads;
}

static void read_skipped(const struct compare_reader *reader)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(reader->root, "skipped"), i, entry) {
		const char *name = upmu_json_string(entry, "name");
		bool failed = json_is_true(json_object_get(entry, "failed"));

		if (!name)
			continue;
		compare_benchmark_add(reader->side, name, 0)->failed |= failed;
		compare_note_add(reader->side, failed ? NOTE_FAILED : NOTE_SKIPPED, name,
				 upmu_xasprintf("it %s (%s)", failed ? "failed" : "was skipped",
						text_or(entry, "reason", "no reason is given")));
	}
}

int compare_read_harness(const struct compare_reader *reader, const struct compare_entries *entries)
{
	bool threads = read_warnings(reader);
	int err = 0;

	for (size_t i = 0; !err && i < entries->count; i += entries->entry[i].rest)
		err = read_benchmark(reader, &entries->entry[i], threads);
	read_skipped(reader);
	return err;
}
