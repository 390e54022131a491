// SPDX-License-Identifier: MIT
/*
 * A thread's nodes. They lie in the file in the order of their first calls, so that a program
 * which repeats itself walks them forwards. A private hash table finds them.
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "file.h"
#include "mapping.h"
#include "module.h"
#include "tree.h"

#define MAX_BUCKETS (1U << 21)
#define FIRST_BLOCK 2048
#define LARGEST_BLOCK (1 << 20)
/* In the key of a node whose code may have been unloaded: no hook finds it. */
#define KEY_STALE (1ULL << 63)

/* For words that only this thread and its signal handlers change. */
static bool replace_word(uint32_t *word, uint32_t old, uint32_t new)
{
	return __atomic_compare_exchange_n(word, &old, new, false, __ATOMIC_RELEASE,
					   __ATOMIC_RELAXED);
}

static bool add_block(struct thread *t)
{
	size_t size = MIN((size_t)t->nodes * t->node_size / 2 + FIRST_BLOCK, LARGEST_BLOCK);
	struct prof_nodes *block = upmu_prof_new_block(size);

	t->full = !block;
	if (!block)
		return false;
	block->tree = prof_offset(t->file, t->tree);
	prof_publish(&block->block, PROF_NODES);
	t->block = block;
	return true;
}

static void insert_node(struct thread *t, uint32_t offset)
{
	struct prof_node *node = node_at(t, offset);
	uint32_t *head = bucket(t, node->parent, node->key & ~KEY_STALE);

	do
		node->next = __atomic_load_n(head, __ATOMIC_RELAXED);
	while (!replace_word(head, node->next, offset));
}

static bool table_is_full(const struct thread *t)
{
	return t->nodes >= t->mask / 2 && t->mask + 1 < MAX_BUCKETS && may_move_tables(t);
}

/* Without memory the table stays as it is, which is only slower. */
static void grow_table(struct thread *t)
{
	uint32_t size = t->mask + 1;
	uint32_t *buckets = mremap(t->buckets, size * sizeof(*buckets), 2 * sizeof(*buckets) * size,
				   MREMAP_MAYMOVE);

	if (buckets == MAP_FAILED)
		return;
	t->buckets = buckets;
	t->mask = 2 * size - 1;
	for (uint32_t i = 0; i < size; i++) {
		uint32_t offset = t->buckets[i];

		t->buckets[i] = 0;
		while (offset) {
			uint32_t next = node_at(t, offset)->next;

			insert_node(t, offset);
			offset = next;
		}
	}
}

/* Needs no blocked signals, and returns 0 if the block is full. */
static uint32_t add_in_block(struct thread *t, const struct prof_node *model)
{
	struct prof_nodes *block = t->block;
	uint32_t count = block ? block->count : 0;
	struct prof_node *node;

	if (!block || PROF_ALIGN + (count + 1) * t->node_size > block->block.size ||
	    !replace_word(&block->count, count, count + 1))
		return 0;
	/* Readers pass over the node until it has a parent. */
	node = (struct prof_node *)((char *)block + PROF_ALIGN + (size_t)count * t->node_size);
	node->key = model->key;
	node->min = INT64_MAX;
	node->max = INT64_MIN;
	node->address = model->address;
	node->module = model->module;
	node->flags = model->flags;
	__atomic_store_n(&node->parent, model->parent, __ATOMIC_RELEASE);
	t->nodes++;
	insert_node(t, prof_offset(t->file, node));
	return prof_offset(t->file, node);
}

static uint32_t add_slowly(struct thread *t, const struct prof_node *model)
{
	uint32_t offset = add_in_block(t, model);

	if (!offset && add_block(t))
		offset = add_in_block(t, model);
	return offset;
}

/* A plug-in that is loaded again at the same address gets its old nodes back. */
static uint32_t revive_node(struct thread *t, const struct prof_node *model)
{
	uint32_t offset = *bucket(t, model->parent, model->key);

	for (; offset; offset = node_at(t, offset)->next) {
		struct prof_node *node = node_at(t, offset);

		if ((node->key & ~KEY_STALE) == model->key && node->parent == model->parent &&
		    node->module == model->module && node->address == model->address) {
			node->key = model->key;
			break;
		}
	}
	return offset;
}

/* Blocking signals would be most of the cost of a first call, and most first calls can do without. */
static uint32_t add_quickly(struct thread *t, struct prof_node model, const struct call *call)
{
	unsigned int bridges = t->bridges;

	barrier();
	if (t->calibrating || table_is_full(t) || !upmu_prof_recognize(t, call, &model))
		return 0;
	barrier();
	if (bridges != t->bridges)
		return 0;
	return revive_node(t, &model) ?: add_in_block(t, &model);
}

uint32_t upmu_prof_add_node(struct thread *t, uint32_t parent, const struct call *call)
{
	struct prof_node model = { .key = call->key & ~KEY_STALE, .parent = parent };
	struct saved_signals signals;
	uint32_t offset;

	if (t->full)
		return 0;
	offset = add_quickly(t, model, call);
	if (offset)
		return offset;
	upmu_prof_block_signals(&signals);
	if (t->calibrating)
		model.flags = PROF_NODE_HIDDEN;
	else
		upmu_prof_identify(t, call, &model);
	if (table_is_full(t))
		grow_table(t);
	offset = revive_node(t, &model) ?: add_slowly(t, &model);
	upmu_prof_restore_signals(&signals);
	return offset;
}

/* Call it with signals blocked. No code lies at a key this low. */
uint32_t upmu_prof_add_marker(struct thread *t, uint32_t parent, uint16_t flags)
{
	struct prof_node model = { .key = t->depth + 1, .parent = parent, .flags = flags };

	return find_node(t, parent, model.key) ?: add_slowly(t, &model);
}

static void forget_libraries(struct thread *t)
{
	memset(t->mappings + 1, 0, sizeof(t->mappings) - sizeof(*t->mappings));
	memset(t->facts, 0, sizeof(t->facts));
	/* A thread that has looked up no library has no node for one. */
	for (uint32_t i = 0; t->next_mapping && i <= t->mask; i++) {
		for (uint32_t offset = t->buckets[i]; offset; offset = node_at(t, offset)->next) {
			struct prof_node *node = node_at(t, offset);

			if (node->key > MAX_LEVELS &&
			    !object_holds(&t->mappings[0].object, node->key))
				node->key |= KEY_STALE;
		}
	}
	t->next_mapping = 0;
}

/*
 * Until another thread's dlclose() has returned, nobody has counted what it unloaded, and a third
 * may have loaded other code there. So the gate stays closed for that long, and each call is checked.
 */
void upmu_prof_forget_unloaded(struct thread *t, uintptr_t key)
{
	const struct process *process = upmu_prof_process;
	uint64_t epoch = __atomic_load_n(&process->epoch, __ATOMIC_SEQ_CST);
	bool unsure = __atomic_load_n(&process->unloading, __ATOMIC_SEQ_CST) > t->task->closing;
	uint32_t unloads = __atomic_load_n(&process->unloads, __ATOMIC_SEQ_CST);

	if (unloads != t->unloads ||
	    (unsure && key && !object_holds(&t->mappings[0].object, key))) {
		struct saved_signals signals;

		upmu_prof_block_signals(&signals);
		if (unloads != t->unloads || upmu_prof_mapping_changed(t, key))
			forget_libraries(t);
		t->unloads = unloads;
		upmu_prof_restore_signals(&signals);
	}
	if (!unsure) {
		t->epoch = epoch;
		upmu_prof_set_gate(t);
	}
}
