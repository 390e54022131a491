// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "lib/error.h"
#include "decode.h"
#include "notes.h"

/*
 * The cost of a hook is measured in a tight loop. In a program it may hide behind other work or
 * be twice as high, and in a tree that outgrows the caches, each call waits for memory as well.
 */
#define NODES_IN_CACHE 2048
#define MISS_NS 40.0

struct decoded_tree {
	const struct prof_tree *block;
	const struct prof_process *process;
	uint64_t end; /* on the thread's clock */
	uint32_t nodes;
	bool end_unseen; /* then end is only the last call or return */
};

struct decoded_node {
	const struct prof_node *raw;
	uint32_t tree;
	uint32_t path; /* where its children belong; its own, if it has one */
};

struct decoder {
	struct profile *profile;
	const struct profile_file *file;
	struct decoded_tree *trees;
	struct decoded_node *nodes;
	uint32_t nr_nodes;
	uint32_t *node_at; /* by offset in units of PROF_ALIGN: the node's number plus one */
	struct upmu_map functions, modules;
	struct upmu_map cut_short; /* the processes whose calls in progress have no known end */
	double ns; /* in a unit of the file's times */
};

static bool read_texts(struct decoder *d)
{
	struct profile *profile = d->profile;
	const struct prof_strings *block;
	uint32_t counters = 0;

	if (d->file->of[PROF_COMMAND].count != 1)
		return false;
	block = block_at(d->file, PROF_COMMAND, 0);
	profile->command = profile_keep(profile, strdup(block->text));
	for (uint32_t i = 0; i < d->file->of[PROF_EVENT].count; i++) {
		const char *name, *filter, *unit, *missing;

		block = block_at(d->file, PROF_EVENT, i);
		name = block->text;
		filter = next_string(name);
		unit = next_string(filter);
		missing = next_string(unit);
		if (*missing) {
			profile_note(profile, "%s was not counted: %s", name, missing);
			continue;
		}
		if (counters == PROF_MAX_EVENTS)
			return false;
		profile->counters[counters].name = profile_keep(
			profile, upmu_xasprintf("%s%s%s", name, *filter ? ":" : "", filter));
		profile->counters[counters++].unit = profile_keep(profile, strdup(unit));
	}
	for (uint32_t i = 0; i < d->file->of[PROF_MODULE].count; i++) {
		const struct prof_module *module = block_at(d->file, PROF_MODULE, i);

		*upmu_map_at_number(&d->modules, module->number) = i;
	}
	return counters + 1 == profile->nr_metrics;
}

static uint64_t later(uint64_t a, uint64_t b)
{
	return !a || (int64_t)(b - a) > 0 ? b : a;
}

/* Calls that never returned ran until their process ended, where that is known. */
static void find_end(struct decoded_tree *tree, const struct profile_file *file)
{
	const struct prof_process *process = tree->process;
	uint64_t end = process->end;

	if (!end && process->pid == file->header->pid)
		end = file->header->end;
	if (!end && file->now && (pid_t)process->pid > 0 &&
	    (!kill(process->pid, 0) || errno == EPERM))
		end = file->now;
	tree->end = end ? later(tree->block->last, end - tree->block->overhead) : tree->block->last;
	tree->end_unseen = !end;
}

static bool read_trees(struct decoder *d)
{
	struct profile *profile = d->profile;
	uint32_t count = d->file->of[PROF_TREE].count;

	d->trees = upmu_xcalloc(count, sizeof(*d->trees));
	profile->threads = upmu_xcalloc(count, sizeof(*profile->threads));
	profile->nr_threads = count;
	for (uint32_t i = 0; i < count; i++) {
		const struct prof_tree *block = block_at(d->file, PROF_TREE, i);
		uint32_t process = offsets_find(&d->file->of[PROF_PROCESS], block->process);
		struct decoded_tree *tree = &d->trees[i];

		if (process == NONE)
			return false;
		tree->block = block;
		tree->process = block_at(d->file, PROF_PROCESS, process);
		find_end(tree, d->file);
		profile->threads[i] = (struct thread_info){ tree->process->pid, block->tid,
							    block->threads, 0, "" };
		memcpy(profile->threads[i].name, block->name, sizeof(block->name));
		profile->call_cost =
			fmax(profile->call_cost,
			     ((double)tree->process->inner + (double)tree->process->outer) * d->ns);
	}
	return true;
}

static bool find_nodes(struct decoder *d)
{
	uint32_t size = prof_node_size(d->file->header->counters);

	d->node_at = upmu_xcalloc(d->file->header->used / PROF_ALIGN, sizeof(*d->node_at));
	for (uint32_t i = 0; i < d->file->of[PROF_NODES].count; i++) {
		const struct prof_nodes *block = block_at(d->file, PROF_NODES, i);
		uint32_t tree = offsets_find(&d->file->of[PROF_TREE], block->tree);

		if (tree == NONE)
			return false;
		d->trees[tree].nodes += block->count;
		for (uint32_t n = 0; n < block->count; n++) {
			uint32_t at = d->file->of[PROF_NODES].at[i] + PROF_ALIGN + n * size;
			const struct prof_node *raw =
				(const void *)((const char *)d->file->header + at);

			*APPEND(d->nodes, d->nr_nodes) = (struct decoded_node){ raw, tree, 0 };
			d->node_at[at / PROF_ALIGN] = d->nr_nodes;
			if (raw->start)
				d->trees[tree].end = later(d->trees[tree].end, raw->start);
			if (raw->start && raw->calls && d->trees[tree].end_unseen)
				upmu_map_at_number(&d->cut_short, d->trees[tree].block->process);
		}
	}
	return true;
}

static uint32_t *function_slot(struct decoder *d, uint32_t module, uint32_t address)
{
	return upmu_map_at_number(&d->functions, (uint64_t)module << 32 | address);
}

static uint32_t function_of(struct decoder *d, const struct prof_node *raw)
{
	uint32_t *slot = function_slot(d, raw->module, raw->address);

	if (*slot == NONE) {
		uint32_t index = *upmu_map_at_number(&d->modules, raw->module);
		const struct prof_module *module =
			index == NONE ? NULL : block_at(d->file, PROF_MODULE, index);

		*slot = d->profile->nr_functions;
		*APPEND(d->profile->functions, d->profile->nr_functions) = (struct function){
			.source = "",
			.module =
				module ? profile_keep(d->profile, strndup(module->path, 4096)) : "",
			.module_number = raw->module,
			.address = raw->address,
			.zone = raw->flags & PROF_NODE_ZONE,
		};
	}
	return *slot;
}

/* With children, and with the call in progress. */
static void read_costs(const struct decoder *d, const struct decoded_node *node, double *total)
{
	const struct prof_counts *counts = (const void *)(node->raw + 1);
	const struct decoded_tree *tree = &d->trees[node->tree];
	struct path *path = &d->profile->paths[node->path];
	const struct prof_node *raw = node->raw;
	double open = raw->start ? (double)(int64_t)(tree->end - raw->start) * d->ns : 0;

	path->thread = node->tree;
	path->calls = (double)raw->calls;
	if (raw->min <= raw->max) {
		path->min = fmax((double)raw->min * d->ns, 0);
		path->max = fmax((double)raw->max * d->ns, 0);
	}
	if (raw->start) {
		path->min = fmin(path->min, fmax(open, 0));
		path->max = fmax(path->max, open);
	}
	if (raw->flags & PROF_NODE_INHERITED && !raw->calls)
		path->min = INFINITY;
	else if (raw->flags & PROF_NODE_INHERITED)
		profile_note(
			d->profile,
			"a child made again a call that it was forked in, so that function's min may be only the part after the fork");
	total[0] = round((double)raw->total * d->ns + open);
	for (uint32_t i = 0; i + 1 < d->profile->nr_metrics; i++) {
		uint64_t count = counts->counter[i].total;

		if (raw->start)
			count += (uint64_t)tree->block->counts[i] - counts->counter[i].start;
		total[i + 1] = (double)(int64_t)count;
		path->invalid |= counts->invalid & 1U << i;
	}
}

static void add_uncertainty(struct decoder *d, const struct decoded_node *node, uint32_t caller,
			    bool timed)
{
	const struct decoded_tree *tree = &d->trees[node->tree];
	double calls = (double)node->raw->calls, tick = d->ns * (1 << PROF_TIME_SHIFT);
	double miss = tree->nodes > NODES_IN_CACHE ? MISS_NS : 0;
	double inner = fabs((double)tree->process->inner) * d->ns;
	double outer = fabs((double)tree->process->outer) * d->ns;
	struct path *paths = d->profile->paths;

	paths[caller].uncertainty += calls * (outer + miss);
	if (timed)
		paths[node->path].uncertainty += calls * (inner + miss) + sqrt(calls) * tick;
}

static bool read_node(struct decoder *d, uint32_t index)
{
	struct profile *profile = d->profile;
	struct decoded_node *node = &d->nodes[index];
	uint32_t at = node->raw->parent, above = NONE;
	double total[PROF_MAX_EVENTS + 1] = { 0 };
	const struct decoded_node *parent;

	if (!at)
		return true;
	if (at < d->file->header->used && at % PROF_ALIGN == 0)
		above = d->node_at[at / PROF_ALIGN] - 1;
	if (above >= index || d->nodes[above].tree != node->tree)
		return false;
	parent = &d->nodes[above];
	node->path = parent->path;
	if (node->raw->flags & PROF_NODE_SKIPPED)
		add_uncertainty(d, node, parent->path, false);
	if (node->raw->flags & (PROF_NODE_SKIPPED | PROF_NODE_HIDDEN | PROF_NODE_SIGNAL))
		return true;
	node->path = profile_add_path(profile, parent->path, function_of(d, node->raw));
	read_costs(d, node, total);
	add_uncertainty(d, node, parent->path, true);
	for (uint32_t m = 0; m < profile->nr_metrics; m++) {
		path_self(profile, node->path)[m] = total[m];
		if (!(parent->raw->flags & PROF_NODE_SIGNAL))
			path_self(profile, parent->path)[m] -= total[m];
	}
	return true;
}

/* Where more was taken off than the hooks cost, a self cost comes out below zero. */
static void settle_costs(struct profile *profile)
{
	for (uint32_t i = profile->nr_paths; i--;) {
		double *self = path_self(profile, i);
		const struct path *path = &profile->paths[i];

		for (uint32_t m = 0; m < profile->nr_metrics; m++)
			self[m] = i && !is_invalid(path->invalid, m) ? fmax(self[m], 0) : 0;
	}
}

static void link_threads_paths(struct profile *profile)
{
	for (uint32_t i = profile->nr_paths - 1; i; i--) {
		struct thread_info *thread = &profile->threads[profile->paths[i].thread];

		profile->paths[i].next = thread->first_path;
		thread->first_path = i;
	}
}

static void read_symbols(struct decoder *d, const struct prof_symbols *block)
{
	const struct prof_symbol *symbol = (const void *)block->records;

	for (uint32_t i = 0; i < block->count; i++, symbol = next_symbol(symbol)) {
		uint32_t index = *function_slot(d, symbol->module, symbol->address);
		const char *name = (const char *)(symbol + 1);
		struct function *function;

		if (index == NONE || d->profile->functions[index].name)
			continue;
		function = &d->profile->functions[index];
		function->name = profile_keep(d->profile, strdup(name));
		function->source = profile_keep(d->profile, strdup(next_string(name)));
		function->line = symbol->line;
	}
}

static double elapsed_time(const struct decoder *d)
{
	uint64_t end = d->file->header->end ?: d->file->now;

	if (!end)
		return 0;
	/* Descendants may outlive the command. */
	for (uint32_t i = 0; i < d->profile->nr_threads; i++) {
		if (d->trees[i].end)
			end = later(end, d->trees[i].end + d->trees[i].block->overhead);
	}
	return (double)(end - d->file->header->begin) * d->ns;
}

int profile_decode(struct profile *profile, struct profile_file *file)
{
	struct decoder d = { .profile = profile,
			     .file = file,
			     .ns = 1e9 / file->header->tick_rate / (1 << PROF_TIME_SHIFT) };
	bool sound;

	*profile = (struct profile){ .runs = 1, .nr_metrics = file->header->counters + 1 };
	profile_add_path(profile, 0, NONE);
	sound = profile_file_scan(file) && read_texts(&d) && read_trees(&d) && find_nodes(&d);
	for (uint32_t i = 0; sound && i < d.nr_nodes; i++)
		sound = read_node(&d, i);
	if (sound) {
		settle_costs(profile);
		link_threads_paths(profile);
		for (uint32_t i = 0; i < file->of[PROF_SYMBOLS].count; i++)
			read_symbols(&d, block_at(file, PROF_SYMBOLS, i));
		profile->elapsed = elapsed_time(&d);
		note_losses(profile, file, d.cut_short.count);
	}
	upmu_map_free(&d.functions);
	upmu_map_free(&d.modules);
	upmu_map_free(&d.cut_short);
	free(d.node_at);
	free(d.nodes);
	free(d.trees);
	return sound ? 0 : upmu_fail(EBADMSG, "'%s' " PROFILE_CORRUPT, file->path);
}
