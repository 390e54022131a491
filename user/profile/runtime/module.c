// SPDX-License-Identifier: MIT
/* Says which function a node stands for, and whether it was chosen. The tool reads the symbols. */
#include <stdlib.h>
#include <unistd.h>

#include <upmu/profile.h>

#include "bind.h"
#include "file.h"
#include "mapping.h"
#include "module.h"

static enum prof_answer ask_server(struct thread *t, enum prof_topic topic,
				   const struct prof_module *module, uint32_t first,
				   uint32_t second)
{
	struct prof_question *question = t->question;

	if (!question) {
		question = t->question = upmu_prof_new_block(sizeof(*question));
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

/* The place for that fact, which may hold another. */
static struct fact *fact_about(struct thread *t, uintptr_t key, uintptr_t other)
{
	return &t->facts[(key * 31 + other) % CACHED_FACTS];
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
	if (bsearch(&address, choice->exception, choice->count, sizeof(address), compare_addresses))
		return !choice->skip_others;
	return choice->skip_others;
}

/* A zone's name is in no symbol table, so the runtime writes it down. */
static enum prof_answer introduce_zone(struct thread *t, const struct upmu_zone *zone,
				       const struct prof_module *module, uint32_t address)
{
	struct prof_symbol symbol = { module->number, address, zone->line };
	const char *name = zone->name ?: "", *source = zone->file ?: "";
	size_t size = upmu_prof_pack_symbol(NULL, symbol, name, source);
	struct prof_symbols *block = upmu_prof_new_block(sizeof(*block) + size);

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
	const struct mapping *mapping = upmu_prof_cached_mapping(t, call->key);
	const struct prof_module *module;
	uintptr_t function = call->function;

	if (!mapping || call->key == function)
		return false;
	if (!object_holds(&mapping->object, function)) {
		const struct fact *fact = fact_about(t, call->key, function);

		if (fact->key != call->key || fact->other != function)
			return false;
		function = fact->value;
		mapping = upmu_prof_cached_mapping(t, function);
	}
	module = mapping ? __atomic_load_n(&mapping->module, __ATOMIC_ACQUIRE) : NULL;
	if (!module || !mapping->introduced)
		return false;
	node->address = function - mapping->object.bias;
	node->module = module->number;
	node->flags = skips_function(t, module, node->address) ? PROF_NODE_SKIPPED : 0;
	return true;
}

const struct mapping *upmu_prof_introduce(struct thread *t, uintptr_t address)
{
	struct mapping *mapping = upmu_prof_mapping(t, address);

	if (!mapping || !mapping->module || mapping->introduced)
		return mapping;
	if (!__atomic_load_n(&mapping->module->known, __ATOMIC_ACQUIRE))
		ask_server(t, PROF_ASK_MODULE, mapping->module, getpid(), 0);
	mapping->introduced = upmu_prof_map_blocks() || !mapping->module->choice;
	return mapping;
}

static uintptr_t function_called(struct thread *t, const struct call *call)
{
	const struct mapping *mapping = upmu_prof_introduce(t, call->key);
	struct fact *fact = fact_about(t, call->key, call->function);

	if (!mapping || object_holds(&mapping->object, call->function))
		return call->function;
	if (fact->key != call->key || fact->other != call->function)
		*fact = (struct fact){ call->key, call->function,
				       upmu_prof_true_function(&mapping->object, call->function,
							       call->key) };
	return fact->value;
}

void upmu_prof_identify(struct thread *t, const struct call *call, struct prof_node *node)
{
	struct upmu_zone *zone = call->key == call->function ? (void *)call->function : NULL;
	uintptr_t function = function_called(t, call);
	const struct mapping *mapping = upmu_prof_introduce(t, function);

	node->address = function - (mapping ? mapping->object.bias : 0);
	node->flags = zone ? PROF_NODE_ZONE : 0;
	if (!mapping || !mapping->introduced)
		return;
	node->module = mapping->module->number;
	if (zone && __atomic_load_n(&zone->state, __ATOMIC_RELAXED) == PROF_PENDING)
		__atomic_store_n(&zone->state,
				 introduce_zone(t, zone, mapping->module, node->address),
				 __ATOMIC_RELAXED);
	if (zone ? zone->state == PROF_NO : skips_function(t, mapping->module, node->address))
		node->flags |= PROF_NODE_SKIPPED;
}

bool upmu_prof_left_by_catch(struct thread *t, uintptr_t key, uintptr_t catcher)
{
	struct fact *fact = fact_about(t, key, catcher);
	const struct mapping *mapping;
	struct saved_signals signals;
	bool left;

	if (fact->key == key && fact->other == catcher)
		return fact->value;
	upmu_prof_block_signals(&signals);
	mapping = upmu_prof_mapping(t, key);
	/* Both are return addresses: one byte back is inside the call. */
	left = mapping && mapping->module &&
	       ask_server(t, PROF_ASK_LEFT, mapping->module, key - 1 - mapping->object.bias,
			  catcher - 1 - mapping->object.bias) == PROF_YES;
	*fact = (struct fact){ key, catcher, left };
	upmu_prof_restore_signals(&signals);
	return left;
}
