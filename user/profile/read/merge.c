// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "merge.h"

/* A path's first few children are in a list. In a map, each path would cost a cache miss. */
#define LISTED_CHILDREN 16

struct path_links {
	uint32_t child, sibling; /* or NONE */
};

struct merger {
	struct profile *merged;
	struct path_links *links; /* by merged path */
	struct upmu_map labels;
	struct upmu_map paths; /* those that are in no list, by parent and function */
};

static bool same_place(const struct function *a, const struct function *b)
{
	return !strcmp(a->source, b->source) && !strcmp(a->module, b->module);
}

static char *longer_label(const struct function *f, int round)
{
	if (round == 0)
		return upmu_xasprintf("%s (%s)", f->name,
				      basename(*f->source ? f->source : f->module));
	if (round == 1)
		return upmu_xasprintf("%s (%s in %s)", f->name, basename(f->source),
				      basename(f->module));
	return upmu_xasprintf("%s (%s in %s)", f->name, f->source, f->module);
}

/* Returns whether any label was shared by functions from different places. */
static bool tell_apart(struct profile *profile, int round)
{
	uint32_t *first = upmu_xcalloc(profile->nr_functions, sizeof(*first));
	bool *shared = upmu_xcalloc(profile->nr_functions, sizeof(*shared)), any = false;
	struct function *functions = profile->functions;
	struct upmu_map labels = { 0 };

	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		first[i] = first_number(upmu_map_at_text(&labels, functions[i].label), i);
		if (!same_place(&functions[i], &functions[first[i]]))
			any = shared[first[i]] = true;
	}
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		if (shared[first[i]])
			functions[i].label =
				profile_keep(profile, longer_label(&functions[i], round));
	}
	upmu_map_free(&labels);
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
			f->name =
				profile_keep(profile, upmu_xasprintf("%s+0x%x", basename(f->module),
								     f->address));
			nameless++;
		}
		f->label = f->name;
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
	uint32_t index =
		first_number(upmu_map_at_text(&m->labels, f->label), m->merged->nr_functions);

	if (index == m->merged->nr_functions)
		*APPEND(m->merged->functions, m->merged->nr_functions) = *f;
	return index;
}

static uint32_t add_merged_path(struct merger *m, uint32_t parent, uint32_t function)
{
	m->links = upmu_xgrow(m->links, m->merged->nr_paths, sizeof(*m->links));
	m->links[m->merged->nr_paths] = (struct path_links){ NONE, NONE };
	return profile_add_path(m->merged, parent, function);
}

static uint32_t merge_path(struct merger *m, uint32_t parent, uint32_t function)
{
	uint32_t *slot = &m->links[parent].child, count = m->merged->nr_paths;

	for (int seen = 1; *slot != NONE && m->merged->paths[*slot].function != function; seen++) {
		if (seen == LISTED_CHILDREN)
			slot = upmu_map_at_number(&m->paths, (uint64_t)parent << 32 | function);
		else
			slot = &m->links[*slot].sibling;
	}
	return first_number(slot, count) < count ? *slot : add_merged_path(m, parent, function);
}

static void add_costs(struct profile *merged, uint32_t to, const struct profile *run, uint32_t from,
		      const uint32_t *counter)
{
	const struct path *source = &run->paths[from];
	struct path *path = &merged->paths[to];

	path->calls += source->calls;
	path->uncertainty += source->uncertainty;
	path->min = fmin(path->min, source->min);
	path->max = fmax(path->max, source->max);
	path_self(merged, to)[0] += path_self(run, from)[0];
	for (uint32_t i = 0; i + 1 < merged->nr_metrics; i++) {
		path_self(merged, to)[i + 1] += path_self(run, from)[counter[i] + 1];
		path->invalid |= (source->invalid >> counter[i] & 1) << i;
	}
}

/* Takes time and memory for the paths that it merges alone, since a run may have many threads. */
static void merge_run(struct merger *m, const struct profile *run, uint32_t thread)
{
	uint32_t counter[PROF_MAX_EVENTS] = { 0 };
	uint32_t i = thread == NONE ? 1 : run->threads[thread].first_path;
	struct upmu_map functions = { 0 };

	for (uint32_t c = 0; c + 1 < m->merged->nr_metrics; c++)
		counter[c] = profile_find_counter(run, m->merged->counters[c].name);
	while (i && i < run->nr_paths) {
		struct path *path = &run->paths[i];
		uint32_t *function = upmu_map_at_number(&functions, path->function);

		if (*function == NONE)
			*function = merge_function(m, &run->functions[path->function]);
		path->merged = merge_path(m, run->paths[path->parent].merged, *function);
		add_costs(m->merged, path->merged, run, i, counter);
		i = thread == NONE ? i + 1 : path->next;
	}
	upmu_map_free(&functions);
}

static void keep_common_counters(struct profile *merged, const struct profile *runs)
{
	const struct profile *end = runs + merged->runs;

	for (uint32_t i = 0; i + 1 < runs->nr_metrics; i++) {
		const struct profile *run = runs;

		while (run < end && profile_find_counter(run, runs->counters[i].name) != NONE)
			run++;
		if (run == end)
			merged->counters[merged->nr_metrics++ - 1] = runs->counters[i];
	}
	for (const struct profile *run = runs; run < end; run++) {
		if (run->nr_metrics != merged->nr_metrics)
			profile_note(merged,
				     "counters that only some of the runs have are left out");
	}
}

void profile_merge(struct profile *merged, const struct profile *runs, uint32_t count,
		   uint32_t thread)
{
	struct merger m = { .merged = merged };

	*merged = (struct profile){ .command = runs->command, .runs = count, .nr_metrics = 1 };
	keep_common_counters(merged, runs);
	add_merged_path(&m, 0, NONE);
	for (const struct profile *run = runs; run < runs + count; run++) {
		merge_run(&m, run, thread);
		if (run != runs && strcmp(run->command, runs->command) != 0)
			profile_note(merged, "the average includes another command: %s",
				     run->command);
		merged->elapsed += run->elapsed / count;
		merged->call_cost += run->call_cost / count;
		for (uint32_t i = 0; i < run->nr_notes; i++)
			profile_note(merged, "%s", run->notes[i]);
	}
	for (uint32_t i = 1; i < merged->nr_paths; i++) {
		merged->paths[i].calls /= count;
		merged->paths[i].uncertainty /= count;
		for (uint32_t metric = 0; metric < merged->nr_metrics; metric++)
			path_self(merged, i)[metric] /= count;
	}
	upmu_map_free(&m.labels);
	upmu_map_free(&m.paths);
	free(m.links);
}
