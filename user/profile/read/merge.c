// SPDX-License-Identifier: MIT
/* Joins threads, processes and runs into one tree, by the names of their functions. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

struct merger {
	struct profile *merged;
	json_t *labels;
	struct index_map paths;
};

/* The number that key was first stored with. A JSON object serves as the table. */
static uint32_t first_with(json_t *table, const char *key, uint32_t number)
{
	json_t *known = json_object_get(table, key);

	if (known)
		return json_integer_value(known);
	if (json_object_set_new_nocheck(table, key, json_integer(number)))
		upmu_xalloc_check(NULL);
	return number;
}

static bool same_place(const struct function *a, const struct function *b)
{
	return !strcmp(a->source, b->source) && !strcmp(a->module, b->module);
}

static char *longer_label(const struct function *f, int round)
{
	if (round == 0)
		return upmu_xasprintf("%s (%s)", f->name,
				      base_name(*f->source ? f->source : f->module));
	if (round == 1)
		return upmu_xasprintf("%s (%s in %s)", f->name, base_name(f->source),
				      base_name(f->module));
	return upmu_xasprintf("%s (%s in %s)", f->name, f->source, f->module);
}

/* Returns whether any label was shared by functions from different places. */
static bool tell_apart(struct profile *profile, int round)
{
	uint32_t *first = upmu_xcalloc(profile->nr_functions, sizeof(*first));
	bool *shared = upmu_xcalloc(profile->nr_functions, sizeof(*shared)), any = false;
	struct function *functions = profile->functions;
	json_t *labels = upmu_xalloc_check(json_object());

	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		first[i] = first_with(labels, functions[i].label, i);
		if (!same_place(&functions[i], &functions[first[i]]))
			any = shared[first[i]] = true;
	}
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		if (shared[first[i]]) {
			free(functions[i].label);
			functions[i].label = longer_label(&functions[i], round);
		}
	}
	json_decref(labels);
	free(shared);
	free(first);
	return any;
}

void profile_label(struct profile *profile)
{
	uint32_t nameless = 0;

	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		struct function *f = &profile->functions[i];

		if (!f->name) {
			f->name = upmu_xasprintf("%s+0x%x", base_name(f->module), f->address);
			nameless++;
		}
		f->label = upmu_xstrdup(f->name);
	}
	for (int round = 0; round < 3 && tell_apart(profile, round); round++)
		;
	if (nameless)
		profile_note(profile,
			     "%u functions show as addresses, since their binary was stripped, or "
			     "changed before its names were read; profile one that has symbols",
			     nameless);
}

static uint32_t merge_function(struct merger *m, const struct function *f)
{
	uint32_t index = first_with(m->labels, f->label, m->merged->nr_functions);

	if (index == m->merged->nr_functions)
		*profile_add_function(m->merged) = (struct function){
			.name = upmu_xstrdup(f->name),
			.source = upmu_xstrdup(f->source),
			.module = upmu_xstrdup(f->module),
			.label = upmu_xstrdup(f->label),
			.line = f->line,
			.zone = f->zone,
		};
	return index;
}

static void add_costs(struct profile *merged, uint32_t to, const struct profile *run, uint32_t from,
		      const uint32_t *counter)
{
	const struct path *source = &run->paths[from];
	struct path *path = &merged->paths[to];

	path->calls += source->calls;
	path->doubt += source->doubt;
	path->min = fmin(path->min, source->min);
	path->max = fmax(path->max, source->max);
	path_self(merged, to)[0] += path_self(run, from)[0];
	for (uint32_t i = 0; i + 1 < merged->nr_metrics; i++) {
		path_self(merged, to)[i + 1] += path_self(run, from)[counter[i] + 1];
		path->invalid |= (source->invalid >> counter[i] & 1) << i;
	}
}

static void merge_run(struct merger *m, const struct profile *run, uint32_t thread)
{
	uint32_t *place = upmu_xcalloc(run->nr_paths, sizeof(*place));
	uint32_t *function = upmu_xcalloc(run->nr_functions, sizeof(*function)); /* plus one */
	uint32_t counter[PROF_MAX_EVENTS] = { 0 };

	for (uint32_t i = 0; i + 1 < m->merged->nr_metrics; i++)
		counter[i] = profile_find_counter(run, m->merged->counters[i].name);
	for (uint32_t i = 1; i < run->nr_paths; i++) {
		const struct path *path = &run->paths[i];
		uint32_t parent = place[path->parent], *f = &function[path->function], *slot;

		if (thread != NONE && path->thread != thread)
			continue;
		if (!*f)
			*f = merge_function(m, &run->functions[path->function]) + 1;
		slot = index_find(&m->paths, (uint64_t)parent << 32 | *f);
		if (*slot == NONE)
			*slot = profile_add_path(m->merged, parent, *f - 1);
		place[i] = *slot;
		add_costs(m->merged, *slot, run, i, counter);
	}
	free(function);
	free(place);
}

static void start_with_common_counters(struct profile *merged, const struct profile *runs,
				       uint32_t count)
{
	struct counter common[PROF_MAX_EVENTS] = { 0 };
	uint32_t kept = 0;
	bool differ = false;

	for (uint32_t i = 0; i + 1 < runs->nr_metrics; i++) {
		const struct counter *counter = &runs->counters[i];
		bool everywhere = true;

		for (uint32_t run = 1; run < count; run++)
			everywhere = everywhere &&
				     profile_find_counter(&runs[run], counter->name) != NONE;
		if (everywhere)
			common[kept++] = (struct counter){ upmu_xstrdup(counter->name),
							   upmu_xstrdup(counter->unit) };
	}
	profile_init(merged, kept);
	memcpy(merged->counters, common, sizeof(common));
	for (uint32_t run = 0; run < count; run++)
		differ = differ || runs[run].nr_metrics != merged->nr_metrics;
	if (differ)
		profile_note(merged, "counters that only some of the runs have are left out");
}

void profile_merge(struct profile *merged, const struct profile *runs, uint32_t count,
		   uint32_t thread)
{
	struct merger m = { .merged = merged, .labels = upmu_xalloc_check(json_object()) };

	start_with_common_counters(merged, runs, count);
	merged->command = upmu_xstrdup(runs->command);
	merged->runs = count;
	for (const struct profile *run = runs; run < runs + count; run++) {
		merge_run(&m, run, thread);
		if (strcmp(run->command, runs->command) != 0)
			profile_note(merged, "the average includes another command: %s",
				     run->command);
		merged->elapsed += run->elapsed / count;
		merged->call_cost += run->call_cost / count;
		for (uint32_t i = 0; i < run->nr_notes; i++)
			profile_note(merged, "%s", run->notes[i]);
	}
	for (uint32_t i = 1; i < merged->nr_paths; i++) {
		merged->paths[i].calls /= count;
		merged->paths[i].doubt /= count;
		for (uint32_t metric = 0; metric < merged->nr_metrics; metric++)
			path_self(merged, i)[metric] /= count;
	}
	json_decref(m.labels);
	index_free(&m.paths);
}
