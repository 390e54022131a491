// SPDX-License-Identifier: MIT
/*
 * Answers what the runtime asks about symbols. That keeps libdw out of the profiled program, and
 * the questions pass through the mapped file, so the program needs no descriptor.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "profile/read/decode.h"
#include "profile/format/store.h"
#include "session.h"

/* NULL unless a block of this type lies there. A faulty program may have written anything. */
static void *block_in(const struct session *s, uint32_t offset, enum prof_type type)
{
	const struct prof_block *block = prof_at(s->file, offset);

	if (!offset || offset % PROF_ALIGN || offset >= s->capacity || block->type != type)
		return NULL;
	return prof_at(s->file, offset);
}

static bool symbol_is_chosen(const struct choice *choice, const struct symbol *symbol)
{
	char *name = demangled(symbol->name);
	bool chosen = is_chosen(choice, name, symbol->source);

	free(name);
	return chosen;
}

static bool may_name_files(const char *const *globs, uint32_t count)
{
	while (count--) {
		if (strpbrk(globs[count], "./"))
			return true;
	}
	return false;
}

static void choose(struct session *s, struct prof_module *module, struct binary *binary)
{
	const struct choice *choice = &s->choice;
	bool skip_others = choice->nr_only;
	struct offsets exceptions = { 0 };
	struct prof_choice *block;

	if (binary && (may_name_files(choice->only, choice->nr_only) ||
		       may_name_files(choice->skip, choice->nr_skip))) {
		binary_locate(binary, true);
		if (!binary->has_dwarf)
			cli_fail(
				"'%s' has no debugging information, so globs cannot find its source "
				"files; compile it with -g",
				module->path);
	}
	for (uint32_t i = 0; binary && i < binary->count; i++) {
		if (symbol_is_chosen(choice, &binary->symbols[i]) == skip_others)
			offsets_add(&exceptions, binary->symbols[i].address);
	}
	block = upmu_prof_allocate(s->file, sizeof(*block) + exceptions.count * sizeof(uint32_t));
	if (block) {
		block->skip_others = skip_others;
		block->count = exceptions.count;
		if (exceptions.count)
			memcpy(block->exception, exceptions.at, block->count * sizeof(uint32_t));
		prof_publish(&block->block, PROF_SCRATCH);
		module->choice = prof_offset(s->file, block);
	}
	free(exceptions.at);
}

static enum prof_answer choose_zone(const struct session *s, uint32_t offset)
{
	const struct prof_symbols *block = block_in(s, offset, PROF_SYMBOLS);
	const char *name;

	if (!block)
		return PROF_UNKNOWN;
	name = block->records + sizeof(struct prof_symbol);
	return is_chosen(&s->choice, name, next_string(name)) ? PROF_YES : PROF_NO;
}

static enum prof_answer answer(struct session *s, const struct prof_question *question)
{
	struct prof_module *module = block_in(s, question->module, PROF_MODULE);
	struct binary *binary;

	if (!module)
		return PROF_UNKNOWN;
	binary = binaries_get(&s->binaries, module);
	if (question->topic == PROF_ASK_ZONE)
		return choose_zone(s, question->address[0]);
	if (question->topic == PROF_ASK_LEFT)
		return binary ? binary_left_inline(binary, question->address[0],
						   question->address[1]) :
				PROF_UNKNOWN;
	if (!module->known && (s->choice.nr_only || s->choice.nr_skip))
		choose(s, module, binary);
	__atomic_store_n(&module->known, 1, __ATOMIC_RELEASE);
	return PROF_YES;
}

static void *attend(void *session)
{
	struct session *s = session;

	for (;;) {
		uint32_t rings = __atomic_load_n(&s->file->doorbell, __ATOMIC_ACQUIRE);
		uint32_t offset = __atomic_exchange_n(&s->file->questions, 0, __ATOMIC_ACQUIRE);
		struct prof_question *question;

		while ((question = block_in(s, offset, PROF_SCRATCH)) &&
		       question->answer == PROF_PENDING) {
			offset = question->next;
			__atomic_store_n(&question->answer, answer(s, question), __ATOMIC_RELEASE);
			upmu_prof_wake(&question->answer);
		}
		if (__atomic_load_n(&s->stop, __ATOMIC_ACQUIRE))
			return NULL;
		upmu_prof_wait(&s->file->doorbell, rings, false);
	}
}

int attendant_start(struct session *s)
{
	int error = pthread_create(&s->attendant, NULL, attend, s);

	s->attending = !error;
	if (!error)
		return CLI_OK;
	prof_raise(s->file, PROF_NO_SERVER);
	return cli_fail("cannot start a thread (%s); check 'ulimit -u' and free memory",
			strerror(error));
}

void attendant_stop(struct session *s)
{
	if (!s->attending)
		return;
	__atomic_store_n(&s->stop, true, __ATOMIC_RELEASE);
	__atomic_fetch_add(&s->file->doorbell, 1, __ATOMIC_RELEASE);
	upmu_prof_wake(&s->file->doorbell);
	pthread_join(s->attendant, NULL);
	s->attending = false;
}
