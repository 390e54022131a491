// SPDX-License-Identifier: MIT
/* Says which function a node stands for, and whether it was chosen. The tool reads the symbols. */
#include <stdlib.h>
#include <unistd.h>

#include <upmu/profile.h>

#include "mapping.h"
#include "module.h"

static enum prof_answer ask_server(struct thread *t, enum prof_topic topic,
				   const struct prof_module *module, uint32_t first,
				   uint32_t second)
{
	struct prof_question *question = t->question;

	if (!question) {
		question = t->question = upmu_prof_allocate(t->file, sizeof(*question));
		if (!question)
			return PROF_UNKNOWN;
		prof_publish(&question->block, PROF_SCRATCH);
	}
	question->topic = topic;
	question->module = prof_offset(t->file, module);
	question->address[0] = first;
	question->address[1] = second;
	return upmu_prof_ask(t->file, question);
}

static int compare_addresses(const void *a, const void *b)
{
	if (*(const uint32_t *)a < *(const uint32_t *)b)
		return -1;
	return *(const uint32_t *)a > *(const uint32_t *)b;
}

static bool skips_function(struct thread *t, const struct prof_module *module, uint32_t address)
{
	const struct prof_choice *choice = prof_at(t->file, module->choice);

	if (!module->choice)
		return false;
	return choice->skip_others != !!bsearch(&address, choice->exception, choice->count,
						sizeof(address), compare_addresses);
}

/* A zone's name is in no symbol table, so the runtime writes it down. */
static enum prof_answer introduce_zone(struct thread *t, const struct upmu_zone *zone,
				       const struct prof_module *module, uint32_t address)
{
	struct prof_symbol symbol = { module->number, address, zone->line };
	const char *name = zone->name ?: "", *source = zone->file ?: "";
	size_t size = upmu_prof_pack_symbol(NULL, symbol, name, source);
	struct prof_symbols *block = upmu_prof_allocate(t->file, sizeof(*block) + size);

	if (!block)
		return PROF_UNKNOWN;
	upmu_prof_pack_symbol(block->records, symbol, name, source);
	block->count = 1;
	prof_publish(&block->block, PROF_SYMBOLS);
	if (!(t->file->flags & PROF_FILTERED))
		return PROF_YES;
	return ask_server(t, PROF_ASK_ZONE, module, prof_offset(t->file, block), 0);
}

bool upmu_prof_recognize(struct thread *t, const struct call *call, struct prof_node *node)
{
	const struct mapping *mapping = upmu_prof_cached_mapping(t, call->function);
	const struct prof_module *module =
		mapping ? __atomic_load_n(&mapping->module, __ATOMIC_RELAXED) : NULL;

	if (!module || call->key == call->function ||
	    !__atomic_load_n(&module->known, __ATOMIC_ACQUIRE))
		return false;
	node->address = call->function - mapping->bias;
	node->module = module->number;
	node->flags = skips_function(t, module, node->address) ? PROF_NODE_SKIPPED : 0;
	return true;
}

void upmu_prof_identify(struct thread *t, const struct call *call, struct prof_node *node)
{
	const struct mapping *mapping = upmu_prof_mapping(t, call->function);
	struct upmu_zone *zone = call->key == call->function ? (void *)call->function : NULL;
	struct prof_module *module;

	node->address = call->function - (mapping ? mapping->bias : 0);
	node->flags = zone ? PROF_NODE_ZONE : 0;
	if (!mapping || !mapping->module)
		return;
	module = mapping->module;
	node->module = module->number;
	/* The tool opens the file now, before it can be rebuilt or removed. */
	if (!__atomic_load_n(&module->known, __ATOMIC_ACQUIRE))
		ask_server(t, PROF_ASK_MODULE, module, getpid(), 0);
	if (zone && __atomic_load_n(&zone->state, __ATOMIC_RELAXED) == PROF_PENDING)
		__atomic_store_n(&zone->state, introduce_zone(t, zone, module, node->address),
				 __ATOMIC_RELAXED);
	if (zone ? zone->state == PROF_NO : skips_function(t, module, node->address))
		node->flags |= PROF_NODE_SKIPPED;
}

bool upmu_prof_left_by_catch(struct thread *t, uintptr_t key, uintptr_t catcher)
{
	__typeof__(&t->catches[0]) known = &t->catches[(key * 31 + catcher) % CACHED_CATCHES];
	const struct mapping *mapping;
	struct saved_signals signals;

	if (known->key == key && known->catcher == catcher)
		return known->left;
	upmu_prof_block_signals(&signals);
	mapping = upmu_prof_mapping(t, key);
	known->key = key;
	known->catcher = catcher;
	/* Both are return addresses: one byte back is inside the call. */
	known->left = mapping && mapping->module &&
		      ask_server(t, PROF_ASK_LEFT, mapping->module, key - 1 - mapping->bias,
				 catcher - 1 - mapping->bias) == PROF_YES;
	upmu_prof_restore_signals(&signals, t);
	return known->left;
}
