// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <linux/perf_event.h>

#include "util/alloc.h"
#include "util/text.h"
#include "catalogue.h"
#include "lib/event/names.h"

struct catalogue_walk {
	const struct catalogue_query *query;
	char key[UPMU_MAX_SPELLING]; /* the word, squeezed */
	const char *exact; /* if set, the only name that matches */
	bool by_description;
	json_t *events; /* by canonical name */
};

static const char *const verdicts[] = {
	[COUNTABLE_NO] = "no",
	[COUNTABLE_UNKNOWN] = "unknown",
	[COUNTABLE_YES] = "yes",
};

static bool squeezed_has(const char *text, const char *key)
{
	char squeezed[UPMU_MAX_SPELLING];

	upmu_name_squeeze(squeezed, text, strlen(text));
	return strstr(squeezed, key);
}

static bool matches(const struct catalogue_walk *walk, const struct upmu_name *name)
{
	const char *word = walk->query->word;

	if (!word)
		return true;
	if (walk->exact)
		return !strcmp(name->name, walk->exact);
	if (walk->by_description)
		return strcasestr(name->description, word);
	return upmu_name_equal(word, name->group) || squeezed_has(name->name, walk->key) ||
	       squeezed_has(name->aliases, walk->key);
}

static json_t *hex(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

static json_t *split_words(const char *text)
{
	json_t *words = json_array();

	for (; *text; text += strspn(text, " ")) {
		size_t length = strcspn(text, " ");

		upmu_json_append(words, json_stringn(text, length));
		text += length;
	}
	return words;
}

/* libpfm4's descriptions have stray bytes and line ends. */
static json_t *plain_text(const char *text)
{
	char plain[2048];
	size_t used = 0;

	for (; *text && used < sizeof(plain); text++) {
		if (*text > ' ' && *text <= '~')
			plain[used++] = *text;
		else if (used && plain[used - 1] != ' ')
			plain[used++] = ' ';
	}
	if (used && plain[used - 1] == ' ')
		used--;
	return json_stringn(plain, used);
}

static json_t *describe_encoding(const struct upmu_encoding *encoding, const char *core_type,
				 enum countable countable)
{
	static const char *const types[] = { [PERF_TYPE_HARDWARE] = "hardware",
					     [PERF_TYPE_HW_CACHE] = "cache",
					     [PERF_TYPE_RAW] = "raw" };

	if (!encoding->known)
		return json_pack("{ss ss}", "core_type", core_type, "countable",
				 verdicts[countable]);
	return json_pack("{ss ss ss so so so}", "core_type", core_type, "countable",
			 verdicts[countable], "type", types[encoding->type], "config",
			 hex(encoding->config), "config1", hex(encoding->config1), "config2",
			 hex(encoding->config2));
}

/* Appends each core type's encoding to on, and returns the verdict over them all. */
static const char *judge_event(const struct catalogue_query *query, const struct upmu_event *event,
			       bool vouched, json_t *on)
{
	const struct upmu_topology *topology = query->topology;
	enum countable least = COUNTABLE_YES, most = COUNTABLE_NO;

	for (int i = 0; i < topology->count; i++) {
		enum countable countable = countable_on(event, topology, i, query->probe);

		if (!vouched && countable == COUNTABLE_YES && event->on[i].type == PERF_TYPE_RAW)
			countable = COUNTABLE_UNKNOWN;
		least = countable < least ? countable : least;
		most = countable > most ? countable : most;
		if (event->kind == UPMU_EVENT_HARDWARE)
			upmu_json_append(on, describe_encoding(&event->on[i],
							       topology->type[i].name, countable));
	}
	return most == COUNTABLE_YES && least != most ? "some" : verdicts[most];
}

static void add_event(struct catalogue_walk *walk, const struct upmu_name *name,
		      const struct upmu_event *event)
{
	const struct catalogue_query *query = walk->query;
	const char *verdict;
	json_t *on, *row;

	if (json_object_get(walk->events, event->name))
		return;
	on = json_array();
	verdict = judge_event(query, event, strcmp(name->group, "other") != 0, on);
	if (!query->word && !query->all && !strcmp(verdict, "no") &&
	    event->kind == UPMU_EVENT_HARDWARE && strcmp(name->group, "hardware") != 0) {
		json_decref(on);
		return;
	}
	row = json_pack("{ss ss ss so so so}", "name", event->name, "group", name->group,
			"countable", verdict, "description", plain_text(name->description),
			"aliases", split_words(name->aliases), "on", on);
	json_object_set_new(walk->events, event->name, upmu_xalloc_check(row));
}

static bool parse_one(const struct catalogue_walk *walk, const char *name, struct upmu_event *event)
{
	struct upmu_events events;

	if (upmu_events_parse_on(walk->query->topology, &events, name) || events.count != 1)
		return false;
	*event = events.event[0];
	return true;
}

/* A name that does not parse is a unit mask that means something only beside another. */
static void visit_name(const struct upmu_name *name, void *walk)
{
	struct upmu_event event;

	if (matches(walk, name) && parse_one(walk, name->name, &event))
		add_event(walk, name, &event);
}

/* The word as a spelling of one event, such as HW_CPU_CYCLES or r01c2. */
static void collect_spelled(struct catalogue_walk *walk, const struct upmu_event *event)
{
	walk->exact = event->name;
	upmu_names_each(walk->query->topology, visit_name, walk);
	walk->exact = NULL;
	add_event(walk, &(struct upmu_name){ event->name, "other", "In no table in this form", "" },
		  event);
}

/* By name; else as a spelling; else by description. */
static void collect_events(struct catalogue_walk *walk)
{
	const char *word = walk->query->word;
	struct upmu_event event;

	upmu_names_each(walk->query->topology, visit_name, walk);
	if (!word || json_object_size(walk->events))
		return;
	if (parse_one(walk, word, &event)) {
		collect_spelled(walk, &event);
		return;
	}
	walk->by_description = true;
	upmu_names_each(walk->query->topology, visit_name, walk);
}

static json_t *describe_types(const struct upmu_topology *topology)
{
	json_t *types = json_array();
	char cpus[4096];

	for (int i = 0; i < topology->count && topology->type[i].name[0]; i++)
		upmu_json_append(types, json_pack("{ss ss}", "name", topology->type[i].name, "cpus",
						  upmu_cpus_format(&topology->type[i].cpus, cpus,
								   sizeof(cpus))));
	return types;
}

/* Why hardware events are "no" or "unknown" wholesale, or null. */
static json_t *explain_list(const struct catalogue_walk *walk)
{
	const struct catalogue_query *query = walk->query;
	struct upmu_event cycles;
	int code;

	if (!query->topology->type[0].name[0])
		return json_string(
			"Linux found no PMU here, so no hardware event can be counted; 'upmu doctor' says why");
	code = parse_one(walk, "cycles", &cycles) ? query->probe(&cycles, query->topology, 0) : 0;
	if (!countable_is_denial(code))
		return json_null();
	return json_sprintf(
		"perf cannot be asked (%s), so this list rests on sysfs and libpfm4 alone; 'upmu doctor' says how to get access",
		strerror(code));
}

json_t *catalogue_build(const struct catalogue_query *query)
{
	struct catalogue_walk walk = { .query = query, .events = json_object() };
	json_t *events = json_array(), *row;
	const char *name;

	if (query->word)
		upmu_name_squeeze(walk.key, query->word, strlen(query->word));
	collect_events(&walk);
	json_object_foreach(walk.events, name, row)
		upmu_json_append(events, json_incref(row));
	json_decref(walk.events);
	return upmu_xalloc_check(json_pack("{si so so so}", "version", 1, "core_types",
					   describe_types(query->topology), "note",
					   explain_list(&walk), "events", events));
}
