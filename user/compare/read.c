// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <upmu.h>

#include "bench/schema.h"
#include "util/text.h"
#include "load.h"
#include "read.h"
#include "lib/error.h"
#include "lib/macros.h"

#define FOREIGN \
	"%s holds no benchmark results (%s); give the JSON of upmu's harness or of Google Benchmark"

static const char *const clocks[] = { "real_time", "cpu_time", "gpu_time", NULL };
/* Google Benchmark's numbers that are not counters. */
static const char *const bookkeeping[] = { "family_index",
					   "per_family_instance_index",
					   "repetitions",
					   "repetition_index",
					   "threads",
					   "iterations",
					   "items_per_second",
					   "bytes_per_second",
					   NULL };

static bool is_among(const char *word, const char *const *list)
{
	while (*list && strcmp(*list, word) != 0)
		list++;
	return *list;
}

static bool says(const json_t *object, const char *key, const char *word)
{
	return upmu_json_string(object, key) && !strcmp(upmu_json_string(object, key), word);
}

static json_t *metrics_of(struct compare_side *side, const char *benchmark)
{
	if (!json_object_get(side->index, benchmark))
		json_object_set_new(side->index, benchmark, json_object());
	return upmu_xalloc_check(json_object_get(side->index, benchmark));
}

static void pad(struct compare_series *series, size_t runs)
{
	while (series->runs < runs)
		APPEND(series->run, series->runs)->value = NAN;
}

static void add(struct compare_side *side, const char *benchmark, const char *metric, bool time,
		struct compare_value value)
{
	json_t *metrics = metrics_of(side, benchmark);
	struct compare_series *series;

	if (!json_object_get(metrics, metric)) {
		json_object_set_new(metrics, metric,
				    upmu_xalloc_check(json_integer((json_int_t)side->count)));
		APPEND(side->series, side->count)->time = time;
	}
	series = &side->series[json_integer_value(json_object_get(metrics, metric))];
	pad(series, side->runs + 1);
	series->run[side->runs].flagged |= value.flagged;
	series->run[side->runs].exact = value.exact;
	if (!isnan(value.value))
		*APPEND(series->repetition, series->repetitions) = value.value;
}

/* Repetitions within a process share its luck, so together they are one value. */
static void end_run(struct compare_side *side)
{
	for (size_t i = 0; i < side->count; i++) {
		struct compare_series *series = &side->series[i];
		size_t count = series->repetitions;
		struct compare_value *run;

		pad(series, side->runs + 1);
		run = &series->run[side->runs];
		run->value = upmu_stats_median(series->repetition, count);
		if (count > 1)
			run->exact = series->repetition[0] == series->repetition[count - 1];
		run->exact &= !series->time;
		series->repetitions = 0;
	}
	side->runs++;
}

/* A number in quotes is taken too; anything else gives NaN. */
static double number_of(const json_t *json)
{
	const char *text = json_string_value(json);
	double value;
	char *end;

	if (!text)
		return json_is_number(json) ? json_number_value(json) : NAN;
	value = strtod(text, &end);
	return end != text && !*end ? value : NAN;
}

/* Only null may stand for no value. */
static int read_number(const struct compare_side *side, const char *benchmark, const char *key,
		       const json_t *json, double *value)
{
	*value = number_of(json);
	if (json_is_null(json) || (isfinite(*value) && *value >= 0))
		return 0;
	return upmu_fail(
		EINVAL, "in %s, the %s of %s is %s; mend the file, or run the benchmark again",
		side->name, key, benchmark, json ? "not a number of 0 or more" : "missing");
}

/* 0 if it is not a unit of time. */
static double ns_in(const char *unit)
{
	int known = unit ? upmu_unit_parse(unit) : -1;

	if (unit && (!strcmp(unit, "\xc2\xb5s") || !strcmp(unit, "\xce\xbcs")))
		known = UPMU_US;
	return known < 0 ? 0 : round(1 / upmu_ns_to(1, known));
}

static int read_clocks(struct compare_side *side, const char *name, const json_t *entry)
{
	const char *unit = upmu_json_string(entry, "time_unit");

	if (!json_object_get(entry, clocks[0]))
		return upmu_fail(EINVAL, FOREIGN, side->name,
				 upmu_word("%s has no real_time", name).text);
	if (!ns_in(unit))
		return upmu_fail(EINVAL,
				 "in %s, the time_unit of %s is %s; it must be ns, us, ms or s",
				 side->name, name, unit ? upmu_word("'%s'", unit).text : "missing");
	for (const char *const *key = clocks; *key; key++) {
		const json_t *json = json_object_get(entry, *key);
		const json_t *detail = json_object_get(json_object_get(entry, "metrics"), *key);
		struct compare_value value = { .flagged = says(detail, "status", "flagged") };

		if (!json)
			continue;
		if (read_number(side, name, *key, json, &value.value))
			return -EINVAL;
		value.value *= ns_in(unit);
		add(side, name, *key, true, value);
	}
	return 0;
}

static int read_events(struct compare_side *side, const char *name, json_t *metrics)
{
	const char *key;
	json_t *metric;

	json_object_foreach(metrics, key, metric) {
		double scale = ns_in(upmu_json_string(metric, "unit"));
		/* A status from a later release is no reason for trust either. */
		struct compare_value value = { .flagged = !says(metric, "status", "ok"),
					       .exact = json_is_true(
						       json_object_get(metric, "exact")) };

		if (is_among(key, clocks) || says(metric, "status", "unsupported"))
			continue;
		if (read_number(side, name, key, json_object_get(metric, "median"), &value.value))
			return -EINVAL;
		/* A cost that fewer than half of the samples bear leaves the median on the floor. */
		if (!scale && !value.exact &&
		    value.value == number_of(json_object_get(metric, "min")))
			value.value = fmax(value.value, number_of(json_object_get(metric, "mean")));
		value.value *= scale ? scale : 1;
		add(side, name, key, scale > 0, value);
	}
	return 0;
}

/* Google Benchmark puts a program's own counters, and perf's, among its keys. */
static void read_counters(struct compare_side *side, const char *name, json_t *entry)
{
	const char *key;
	json_t *json;

	json_object_foreach(entry, key, json) {
		char *lower;

		if (!json_is_number(json) || is_among(key, clocks) || is_among(key, bookkeeping))
			continue;
		lower = upmu_xstrdup(key);
		for (char *c = lower; *c; c++)
			*c = (char)tolower((unsigned char)*c);
		add(side, name, lower, false,
		    (struct compare_value){ .value = json_number_value(json) });
		free(lower);
	}
}

static bool is_read(const struct compare_side *side, const char *benchmark)
{
	const json_t *place = json_object_get(json_object_get(side->index, benchmark), clocks[0]);

	return place && side->series[json_integer_value(place)].repetitions;
}

/* With an aggregate's name, reads only that aggregate, of a benchmark that has nothing better. */
static int read_entry(struct compare_side *side, json_t *entry, const char *aggregate, bool own)
{
	const char *name = upmu_json_string(entry, aggregate ? "run_name" : "name");
	int error;

	if (says(entry, "run_type", "aggregate") != !!aggregate ||
	    (aggregate &&
	     (!name || !says(entry, "aggregate_name", aggregate) || is_read(side, name))))
		return 0;
	if (!name)
		return upmu_fail(EINVAL, FOREIGN, side->name, "a benchmark has no name");
	metrics_of(side, name);
	if (json_is_true(json_object_get(entry, "error_occurred")) ||
	    json_is_true(json_object_get(entry, "skipped")))
		return 0;
	error = read_clocks(side, name, entry);
	if (!error && own)
		return read_events(side, name, json_object_get(entry, "metrics"));
	if (!error)
		read_counters(side, name, entry);
	return error;
}

static int keep_fact(struct compare_side *side, char **fact, const char *what, const char *value)
{
	if (!value || !*value)
		return 0;
	if (!*fact)
		*fact = upmu_xstrdup(value);
	if (strcmp(*fact, value) != 0)
		return upmu_fail(EINVAL,
				 "%s mixes runs with different %s (%s, and %s); keep them apart",
				 side->name, what, *fact, value);
	return 0;
}

static int read_context(struct compare_side *side, const json_t *context)
{
	struct upmu_word caches = { "" };
	const json_t *cache;
	size_t i;

	json_array_foreach(json_object_get(context, "caches"), i, cache) caches =
		upmu_word("%s%s%.0fK", caches.text, i ? " " : "",
			  number_of(json_object_get(cache, "size")) / 1024);
	if (keep_fact(side, &side->model, "CPU models", upmu_json_string(context, "cpu_model")) ||
	    keep_fact(side, &side->reset, "--reset modes", upmu_json_string(context, "reset")))
		return -EINVAL;
	return keep_fact(side, &side->caches, "caches", caches.text);
}

static int check_format(const struct compare_side *side, const json_t *root)
{
	double version = number_of(json_object_get(root, "version"));
	const char *format = upmu_json_string(root, "format");
	bool own = says(root, "format", RESULTS_FORMAT);

	if (!own && json_object_get(root, "format"))
		return upmu_fail(EINVAL, FOREIGN, side->name,
				 upmu_word("its format is %s", format ? format : "unknown").text);
	if (own && version > RESULTS_VERSION)
		return upmu_fail(
			EINVAL,
			"%s has format version %g, and this upmu reads up to %d; update upmu",
			side->name, version, RESULTS_VERSION);
	if (!json_is_array(json_object_get(root, "benchmarks")))
		return upmu_fail(EINVAL, FOREIGN, side->name, "it has no list of \"benchmarks\"");
	return 0;
}

static int read_run(struct compare_side *side, const json_t *root)
{
	static const char *const aggregates[] = { NULL, "median", "mean" };
	int error = check_format(side, root);
	json_t *entry;
	size_t i;

	if (!error)
		error = read_context(side, json_object_get(root, "context"));
	for (size_t kind = 0; kind < ARRAY_SIZE(aggregates); kind++) {
		json_array_foreach(json_object_get(root, "benchmarks"), i, entry)
		{
			if (!error)
				error = read_entry(side, entry, aggregates[kind],
						   says(root, "format", RESULTS_FORMAT));
		}
	}
	json_array_foreach(json_object_get(root, "skipped"), i, entry)
	{
		if (upmu_json_string(entry, "name"))
			metrics_of(side, upmu_json_string(entry, "name"));
	}
	json_array_foreach(json_object_get(root, "warnings"), i, entry)
	{
		if (says(entry, "code", "optimised-away") && upmu_json_string(entry, "benchmark"))
			json_object_set_new(side->suspects, upmu_json_string(entry, "benchmark"),
					    json_true());
	}
	end_run(side);
	return error;
}

/* A run that was appended twice would pass for a machine with no noise. */
static bool is_repeat(const json_t *documents, size_t last)
{
	for (size_t i = 0; i < last; i++) {
		if (json_equal(json_array_get(documents, i), json_array_get(documents, last)))
			return true;
	}
	return false;
}

int compare_read(struct compare_side *side, const char *path)
{
	json_t *documents = compare_load(path, side->name);
	int error = documents ? 0 : -EINVAL;

	if (!side->index) {
		side->index = upmu_xalloc_check(json_object());
		side->suspects = upmu_xalloc_check(json_object());
	}
	for (size_t i = 0; !error && i < json_array_size(documents); i++) {
		if (!is_repeat(documents, i))
			error = read_run(side, json_array_get(documents, i));
	}
	json_decref(documents);
	if (!error && !json_object_size(side->index))
		return upmu_fail(EINVAL, FOREIGN, side->name, "its list of benchmarks is empty");
	return error;
}

void compare_side_free(struct compare_side *side)
{
	for (size_t i = 0; i < side->count; i++) {
		free(side->series[i].run);
		free(side->series[i].repetition);
	}
	free(side->series);
	free(side->model);
	free(side->caches);
	free(side->reset);
	json_decref(side->index);
	json_decref(side->suspects);
}
