// SPDX-License-Identifier: MIT
/* Turns the nodes of a file, which hold time with children, into paths with their own costs. */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "decode.h"

/*
 * The cost of a hook is measured in a tight loop. In a program it may hide behind other work or
 * be twice as high, and in a tree that outgrows the caches, each call waits for memory as well.
 */
#define NODES_IN_CACHE 2048
#define MISS_NS 40.0

struct tree {
	const struct prof_tree *block;
	const struct prof_process *process;
	uint64_t end; /* on the thread's clock */
	uint32_t nodes;
	bool end_unseen; /* then end is only the last call or return */
};

struct node {
	const struct prof_node *raw;
	uint32_t tree;
	uint32_t path; /* where its children belong; its own, if it has one */
};

struct decoder {
	struct profile *profile;
	struct blocks blocks;
	struct tree *trees;
	struct node *nodes;
	struct offsets places; /* of the nodes */
	struct index_map functions, modules;
	struct index_map cut_short; /* the processes whose calls in progress have no known end */
	double ns; /* in a unit of the file's times */
};

static const char *read_texts(struct decoder *d)
{
	struct profile *profile = d->profile;
	const struct prof_strings *block;
	uint32_t counters = 0;

	if (d->blocks.of[PROF_COMMAND].count != 1)
		return profile_corrupt;
	block = block_at(&d->blocks, PROF_COMMAND, 0);
	profile->command = upmu_xstrdup(block->text);
	for (uint32_t i = 0; i < d->blocks.of[PROF_EVENT].count; i++) {
		const char *name, *filter, *unit, *missing;

		block = block_at(&d->blocks, PROF_EVENT, i);
		name = block->text;
		filter = next_string(name);
		unit = next_string(filter);
		missing = next_string(unit);
		if (*missing)
			profile_note(profile, "%s was not counted: %s", name, missing);
		else if (counters == PROF_MAX_EVENTS)
			return profile_corrupt;
		else
			profile->counters[counters++] =
				(struct counter){ upmu_xasprintf("%s%s%s", name, *filter ? ":" : "",
								 filter),
						  upmu_xstrdup(unit) };
	}
	for (uint32_t i = 0; i < d->blocks.of[PROF_MODULE].count; i++) {
		const struct prof_module *module = block_at(&d->blocks, PROF_MODULE, i);

		*index_find(&d->modules, module->number) = i;
	}
	return counters + 1 == profile->nr_metrics ? NULL : profile_corrupt;
}

static uint64_t later(uint64_t a, uint64_t b)
{
	return !a || (int64_t)(b - a) > 0 ? b : a;
}

/* Calls that never returned ran until their process ended, where that is known. */
static void find_end(struct tree *tree, const struct snapshot *snapshot)
{
	const struct prof_process *process = tree->process;
	uint64_t end = process->end;

	if (!end && process->pid == snapshot->header->pid)
		end = snapshot->header->end;
	if (!end && snapshot->now && (pid_t)process->pid > 0 &&
	    (!kill(process->pid, 0) || errno == EPERM))
		end = snapshot->now;
	tree->end = end ? later(tree->block->last, end - tree->block->overhead) : tree->block->last;
	tree->end_unseen = !end;
}

static const char *read_trees(struct decoder *d, const struct snapshot *snapshot)
{
	struct profile *profile = d->profile;
	uint32_t count = d->blocks.of[PROF_TREE].count;

	d->trees = upmu_xcalloc(count, sizeof(*d->trees));
	profile->threads = upmu_xcalloc(count, sizeof(*profile->threads));
	profile->nr_threads = count;
	for (uint32_t i = 0; i < count; i++) {
		const struct prof_tree *block = block_at(&d->blocks, PROF_TREE, i);
		uint32_t process = offsets_find(&d->blocks.of[PROF_PROCESS], block->process);
		struct tree *tree = &d->trees[i];

		if (process == NONE)
			return profile_corrupt;
		tree->block = block;
		tree->process = block_at(&d->blocks, PROF_PROCESS, process);
		find_end(tree, snapshot);
		profile->threads[i] =
			(struct thread_info){ tree->process->pid, block->tid, block->threads, "" };
		memcpy(profile->threads[i].name, block->name, sizeof(block->name));
		profile->call_cost =
			fmax(profile->call_cost,
			     ((double)tree->process->inner + (double)tree->process->outer) * d->ns);
	}
	return NULL;
}

static const char *find_nodes(struct decoder *d)
{
	uint32_t size = prof_node_size(d->blocks.header->counters);

	for (uint32_t i = 0; i < d->blocks.of[PROF_NODES].count; i++) {
		const struct prof_nodes *block = block_at(&d->blocks, PROF_NODES, i);
		uint32_t tree = offsets_find(&d->blocks.of[PROF_TREE], block->tree);

		if (tree == NONE)
			return profile_corrupt;
		d->trees[tree].nodes += block->count;
		for (uint32_t n = 0; n < block->count; n++) {
			uint32_t at = d->blocks.of[PROF_NODES].at[i] + PROF_ALIGN + n * size;
			const struct prof_node *raw =
				(const void *)((const char *)d->blocks.header + at);

			d->nodes = upmu_xgrow(d->nodes, d->places.count, sizeof(*d->nodes));
			d->nodes[d->places.count] = (struct node){ raw, tree, 0 };
			offsets_add(&d->places, at);
			if (raw->start)
				d->trees[tree].end = later(d->trees[tree].end, raw->start);
			if (raw->start && raw->calls && d->trees[tree].end_unseen)
				index_find(&d->cut_short, d->trees[tree].block->process);
		}
	}
	return NULL;
}

static uint32_t *function_slot(struct decoder *d, uint32_t module, uint32_t address)
{
	return index_find(&d->functions, (uint64_t)module << 32 | address);
}

static uint32_t function_of(struct decoder *d, const struct prof_node *raw)
{
	uint32_t *slot = function_slot(d, raw->module, raw->address);

	if (*slot == NONE) {
		uint32_t index = *index_find(&d->modules, raw->module);
		const struct prof_module *module =
			index == NONE ? NULL : block_at(&d->blocks, PROF_MODULE, index);

		*slot = d->profile->nr_functions;
		*profile_add_function(d->profile) = (struct function){
			.source = upmu_xstrdup(""),
			.module = upmu_xalloc_check(strndup(module ? module->path : "", 4096)),
			.module_number = raw->module,
			.address = raw->address,
			.zone = raw->flags & PROF_NODE_ZONE,
		};
	}
	return *slot;
}

/* With children, and with the call in progress. */
static void read_costs(const struct decoder *d, const struct node *node, double *total)
{
	const struct prof_counts *counts = (const void *)(node->raw + 1);
	const struct tree *tree = &d->trees[node->tree];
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
	total[0] = round((double)raw->total * d->ns + open);
	for (uint32_t i = 0; i + 1 < d->profile->nr_metrics; i++) {
		uint64_t count = counts->counter[i].total;

		if (raw->start)
			count += (uint64_t)tree->block->counts[i] - counts->counter[i].start;
		total[i + 1] = (double)(int64_t)count;
		path->invalid |= counts->invalid & 1U << i;
	}
}

static void add_doubt(struct decoder *d, const struct node *node, uint32_t caller, bool timed)
{
	const struct tree *tree = &d->trees[node->tree];
	double calls = (double)node->raw->calls, tick = d->ns * (1 << PROF_TIME_SHIFT);
	double miss = tree->nodes > NODES_IN_CACHE ? MISS_NS : 0;
	double inner = fabs((double)tree->process->inner) * d->ns;
	double outer = fabs((double)tree->process->outer) * d->ns;
	struct path *paths = d->profile->paths;

	paths[caller].doubt += calls * (outer + miss);
	if (timed)
		paths[node->path].doubt += calls * (inner + miss) + sqrt(calls) * tick;
}

static const char *read_node(struct decoder *d, uint32_t index)
{
	struct profile *profile = d->profile;
	struct node *node = &d->nodes[index];
	uint32_t above = offsets_find(&d->places, node->raw->parent);
	double total[PROF_MAX_EVENTS + 1] = { 0 };
	const struct node *parent;

	if (!node->raw->parent)
		return NULL;
	if (above >= index || d->nodes[above].tree != node->tree)
		return profile_corrupt;
	parent = &d->nodes[above];
	node->path = parent->path;
	if (node->raw->flags & PROF_NODE_SKIPPED)
		add_doubt(d, node, parent->path, false);
	if (node->raw->flags & (PROF_NODE_SKIPPED | PROF_NODE_HIDDEN | PROF_NODE_SIGNAL))
		return NULL;
	node->path = profile_add_path(profile, parent->path, function_of(d, node->raw));
	read_costs(d, node, total);
	add_doubt(d, node, parent->path, true);
	for (uint32_t m = 0; m < profile->nr_metrics; m++) {
		path_self(profile, node->path)[m] = total[m];
		if (!(parent->raw->flags & PROF_NODE_SIGNAL))
			path_self(profile, parent->path)[m] -= total[m];
	}
	return NULL;
}

/* Where more was taken off than the hooks cost, a self cost comes out below zero. */
static void settle_costs(struct profile *profile)
{
	for (uint32_t i = profile->nr_paths; i--;) {
		double *self = path_self(profile, i);
		const struct path *path = &profile->paths[i];

		for (uint32_t m = 0; m < profile->nr_metrics; m++)
			self[m] = i && !(m && path->invalid >> (m - 1) & 1) ? fmax(self[m], 0) : 0;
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
		free(function->source);
		function->name = upmu_xstrdup(name);
		function->source = upmu_xstrdup(next_string(name));
		function->line = symbol->line;
	}
}

const char *profile_decode(struct profile *profile, const struct snapshot *snapshot)
{
	const struct prof_header *header = snapshot->header;
	struct decoder d = { .profile = profile,
			     .ns = 1e9 / header->tick_rate / (1 << PROF_TIME_SHIFT) };
	uint64_t end = header->end ?: snapshot->now;
	const char *fault;

	profile_init(profile, header->counters);
	if (header->state == PROF_SEALED && header->checksum != profile_checksum(header))
		return profile_corrupt;
	fault = blocks_scan(&d.blocks, header) ?: read_texts(&d);
	fault = fault ?: read_trees(&d, snapshot) ?: find_nodes(&d);
	for (uint32_t i = 0; !fault && i < d.places.count; i++)
		fault = read_node(&d, i);
	if (!fault) {
		settle_costs(profile);
		for (uint32_t i = 0; i < d.blocks.of[PROF_SYMBOLS].count; i++)
			read_symbols(&d, block_at(&d.blocks, PROF_SYMBOLS, i));
		/* Descendants may outlive the command. */
		for (uint32_t i = 0; end && i < profile->nr_threads; i++) {
			if (d.trees[i].end)
				end = later(end, d.trees[i].end + d.trees[i].block->overhead);
		}
		profile->elapsed = end ? (double)(end - header->begin) * d.ns : 0;
		profile->filtered = header->flags & PROF_FILTERED;
		note_losses(profile, &d.blocks, snapshot->now, d.cut_short.count);
	}
	blocks_free(&d.blocks);
	index_free(&d.functions);
	index_free(&d.modules);
	index_free(&d.cut_short);
	free(d.places.at);
	free(d.nodes);
	free(d.trees);
	return fault;
}
