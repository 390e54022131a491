// SPDX-License-Identifier: MIT
/*
 * Google Benchmark lets benchmarks share a name, and lists repetitions under one name too. What tells
 * the two apart depends on its release: "family_index" came in 1.5.5 and "repetition_index" in
 * 1.5.0. Before that, only the aggregates that follow repetitions show them for what they are.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include <upmu.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"
#include "entry.h"
#include "lib/error.h"

/* The fields of an entry's order. Those before POSITION are the same within a benchmark. */
enum {
	FIRST_OF_NAME,
	FAMILY,
	INSTANCE,
	COPY,
	POSITION
};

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

double compare_number(const json_t *object, const char *key)
{
	return number_of(json_object_get(object, key));
}

int compare_cost(const struct compare_reader *reader, const struct compare_entry *entry,
		 const char *metric, const json_t *json, double *value)
{
	*value = number_of(json);
	if (json_is_null(json) || (isfinite(*value) && *value >= 0))
		return 0;
	return upmu_fail(EINVAL,
			 "in %s, the %s of %s is %s; mend the file, or run the benchmark again",
			 reader->side->name, metric, entry->name,
			 json ? "not a number of 0 or more" : "missing");
}

double compare_ns_in(const char *unit)
{
	int known = unit ? upmu_unit_parse(unit) : -1;

	if (unit && (!strcmp(unit, "\xc2\xb5s") || !strcmp(unit, "\xce\xbcs")))
		known = UPMU_US;
	return known < 0 ? 0 : round(1 / upmu_ns_to(1, known));
}

int compare_clock(const struct compare_reader *reader, const struct compare_entry *entry,
		  const char *key, double *ns)
{
	const json_t *context = json_object_get(reader->root, "context");
	const char *unit = upmu_json_string(entry->json, "time_unit");

	*ns = NAN;
	if (!json_object_get(entry->json, "real_time"))
		return upmu_fail(EINVAL, FOREIGN, reader->side->name,
				 upmu_word("%s has no real_time", entry->name).text);
	/* Google Benchmark 1.0 has no other unit, and knows no caches. */
	if (!unit && json_object_get(context, "mhz_per_cpu") && !json_object_get(context, "caches"))
		unit = "ns";
	if (!compare_ns_in(unit))
		return upmu_fail(EINVAL,
				 "in %s, the time_unit of %s is %s; it must be ns, us, ms or s",
				 reader->side->name, entry->name,
				 unit ? upmu_word("'%s'", unit).text : "missing");
	if (!json_object_get(entry->json, key))
		return 0;
	if (compare_cost(reader, entry, key, json_object_get(entry->json, key), ns))
		return -EINVAL;
	*ns *= compare_ns_in(unit);
	return 0;
}

unsigned int compare_waited(const struct compare_reader *reader, const char *benchmark,
			    double wall_per_cpu, double most)
{
	if (!(wall_per_cpu > most))
		return 0;
	compare_note_add(
		reader->side, NOTE_WAITED, benchmark,
		upmu_xasprintf(
			"its wall time is %.1f times its CPU time: it waited, perhaps for threads or processes that CPU time and counts leave out, or the machine was busy; compare its wall time",
			wall_per_cpu));
	return FLAW_WAITED;
}

/* A count for each word that goes with a name. It starts at 0. */
static uint32_t *tally_of(struct upmu_map *tallies, const char *word, const char *name)
{
	char *key = upmu_xasprintf("%s\n%s", word, name);
	uint32_t *tally = upmu_map_at_text(tallies, key);

	free(key);
	if (*tally == UPMU_MAP_NONE)
		*tally = 0;
	return tally;
}

/* Before release 1.5 only its name marks an aggregate, and a mean never comes without a stddev. */
static void split_aggregate(struct compare_entry *entry, struct upmu_map *tallies)
{
	char *suffix = strrchr(entry->name, '_');

	if (!suffix)
		return;
	*suffix = '\0';
	if (*tally_of(tallies, "mean", entry->name) && *tally_of(tallies, "stddev", entry->name))
		entry->aggregate = suffix + 1;
	else
		*suffix = '_';
}

/* Counts the entry under its aggregate's name, or under what may turn out to be one. */
static void name_entry(struct compare_entry *entry, const char *name, struct upmu_map *tallies)
{
	const char *run_name = upmu_json_string(entry->json, "run_name");
	const char *aggregate = upmu_json_string(entry->json, "aggregate_name");
	const char *suffix = strrchr(name, '_');

	if (run_name && aggregate) {
		entry->name = upmu_xstrdup(run_name);
		entry->aggregate = aggregate;
		++*tally_of(tallies, aggregate, run_name);
		return;
	}
	entry->name = upmu_xstrdup(name);
	if (suffix) {
		char *stem = upmu_xalloc_check(strndup(name, suffix - name));

		++*tally_of(tallies, suffix + 1, stem);
		free(stem);
	}
}

/* How many benchmarks with the entry's name and indexes came before its own. */
static uint32_t copy_number(const struct compare_entry *entry, struct upmu_map *tallies)
{
	double index = compare_number(entry->json, "repetition_index");
	double repetitions = fmax(compare_number(entry->json, "repetitions"), 1);
	struct upmu_word kind = upmu_word("%g %g", entry->order[FAMILY], entry->order[INSTANCE]);
	uint32_t means = *tally_of(tallies, "mean", entry->name), earlier;

	if (entry->aggregate)
		return (*tally_of(tallies, upmu_word("%s %s", kind.text, entry->aggregate).text,
				  entry->name))++;
	earlier = (*tally_of(tallies, upmu_word("%s %g", kind.text, index).text, entry->name))++;
	if (!isnan(index))
		return earlier;
	if (!means || repetitions > 1 || !*tally_of(tallies, "stddev", entry->name))
		return (uint32_t)(earlier / repetitions);
	earlier = *tally_of(tallies, upmu_word("%s mean", kind.text).text, entry->name);
	return earlier < means ? earlier : means - 1;
}

static void order_entry(struct compare_entry *entry, size_t position, struct upmu_map *tallies)
{
	uint32_t *first;

	if (!entry->aggregate && !upmu_json_says(entry->json, "run_type", "iteration"))
		split_aggregate(entry, tallies);
	first = tally_of(tallies, "(first)", entry->name);
	if (!*first)
		*first = position + 1;
	entry->order[FIRST_OF_NAME] = *first;
	entry->order[FAMILY] = fmax(compare_number(entry->json, "family_index"), 0);
	entry->order[INSTANCE] = fmax(compare_number(entry->json, "per_family_instance_index"), 0);
	entry->order[COPY] = copy_number(entry, tallies);
	entry->order[POSITION] = (double)position;
}

/* The first field in which two entries differ, or POSITION. */
static int first_difference(const struct compare_entry *a, const struct compare_entry *b)
{
	int field = 0;

	while (field < POSITION && a->order[field] == b->order[field])
		field++;
	return field;
}

static int by_order(const void *left, const void *right)
{
	const struct compare_entry *a = left, *b = right;
	int field = first_difference(a, b);

	return a->order[field] < b->order[field] ? -1 : 1;
}

static void number_benchmarks(struct compare_entry *entry, size_t count)
{
	unsigned int ordinal = 0;

	for (size_t i = count; i--;) {
		bool last = i + 1 == count || first_difference(&entry[i], &entry[i + 1]) < POSITION;

		entry[i].rest = last ? 1 : entry[i + 1].rest + 1;
	}
	for (size_t i = 0; i < count; i += entry[i].rest) {
		size_t next = i + entry[i].rest;
		bool more =
			next < count && first_difference(&entry[i], &entry[next]) > FIRST_OF_NAME;

		entry[i].ordinal = ordinal || more ? ordinal + 1 : 0;
		ordinal = more ? ordinal + 1 : 0;
	}
}

/* The fit of a family's complexity is derived from its other entries. */
static bool is_complexity(const json_t *json)
{
	return upmu_json_string(json, "big_o") ||
	       (json_object_get(json, "rms") && !json_object_get(json, "real_time"));
}

int compare_entries_sort(struct compare_entries *entries, const struct compare_reader *reader)
{
	struct upmu_map tallies = { 0 };
	json_t *json;
	int err = 0;
	size_t i;

	json_array_foreach(json_object_get(reader->root, "benchmarks"), i, json) {
		struct compare_entry *entry;

		if (!upmu_json_string(json, "name")) {
			err = upmu_fail(EINVAL, FOREIGN, reader->side->name,
					"a benchmark has no name");
			goto out;
		}
		if (is_complexity(json))
			continue;
		entry = APPEND(entries->entry, entries->count);
		entry->json = json;
		name_entry(entry, upmu_json_string(json, "name"), &tallies);
	}
	for (i = 0; i < entries->count; i++)
		order_entry(&entries->entry[i], i, &tallies);
	if (entries->count)
		qsort(entries->entry, entries->count, sizeof(*entries->entry), by_order);
	number_benchmarks(entries->entry, entries->count);
out:
	upmu_map_free(&tallies);
	return err;
}

void compare_entries_free(struct compare_entries *entries)
{
	for (size_t i = 0; i < entries->count; i++)
		free(entries->entry[i].name);
	free(entries->entry);
}
