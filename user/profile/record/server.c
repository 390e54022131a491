// SPDX-License-Identifier: MIT
#include <malloc.h>
#include <stdlib.h>
#include <time.h>

#include "lib/error.h"
#include "profile/format/store.h"
#include "server.h"

/* NULL unless a block of this type lies there. A faulty program may have written anything. */
static void *block_in(const struct symbol_server *s, uint32_t offset, enum prof_type type)
{
	const struct prof_block *block = prof_at(s->file, offset);

	if (!offset || offset % PROF_ALIGN || offset >= s->capacity || block->type != type)
		return NULL;
	return prof_at(s->file, offset);
}

/* Tells the runtime which of a module's functions the filter chooses. */
static void apply_filter(struct symbol_server *s, struct prof_module *module, struct binary *binary)
{
	bool skip_others = s->filter.only.count;
	struct offsets exceptions = { 0 };
	struct prof_choice *block;

	if (!binary)
		s->warn("cannot read the names in '%s', so no glob matches its functions; keep the file in place while it runs",
			module->path);
	if (binary && filter_names_files(&s->filter)) {
		binary_locate(binary, true);
		if (!binary->has_dwarf)
			s->warn("'%s' has no debugging information, so globs cannot find its source "
				"files; compile it with -g",
				module->path);
	}
	for (uint32_t i = 0; binary && i < binary->count; i++) {
		const struct symbol *symbol = &binary->symbols[i];
		char *name = demangled(symbol->name);

		if (filter_chooses(&s->filter, name, symbol->source, false) == skip_others)
			*APPEND(exceptions.at, exceptions.count) = symbol->address;
		free(name);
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

static enum prof_answer choose_zone(const struct symbol_server *s, uint32_t offset)
{
	const struct prof_symbols *block = block_in(s, offset, PROF_SYMBOLS);
	const char *name;

	if (!block)
		return PROF_UNKNOWN;
	name = block->records + sizeof(struct prof_symbol);
	return filter_chooses(&s->filter, name, next_string(name), true) ? PROF_YES : PROF_NO;
}

/*
 * A file with no build ID is known by its size and time, and the kernel's clock for files moves in
 * steps of up to 10 ms. Once that step is over, whatever replaces the file has another time.
 */
static void outlast_stamp(const struct prof_module *module)
{
	const struct timespec pause = { .tv_nsec = 1000000 };
	struct timespec now;

	while (!clock_gettime(CLOCK_REALTIME_COARSE, &now) &&
	       module->file_time - (now.tv_sec * 1000000000ULL + now.tv_nsec) < 20000000)
		nanosleep(&pause, NULL);
}

static enum prof_answer answer_question(struct symbol_server *s,
					const struct prof_question *question)
{
	struct prof_module *module = block_in(s, question->module, PROF_MODULE);
	struct binary *binary;

	if (!module)
		return PROF_UNKNOWN;
	if (question->topic == PROF_ASK_ZONE)
		return choose_zone(s, question->address[0]);
	binary = binaries_get(&s->binaries, module,
			      question->topic == PROF_ASK_MODULE ? question->address[0] : 0);
	if (question->topic == PROF_ASK_LEFT)
		return binary_left_inline(binary, question->address[0], question->address[1]);
	if (!module->known && (s->file->flags & PROF_FILTERED))
		apply_filter(s, module, binary);
	outlast_stamp(module);
	__atomic_store_n(&module->known, 1, __ATOMIC_RELEASE);
	return PROF_YES;
}

static void *serve_questions(void *server)
{
	struct symbol_server *s = server;

	for (;;) {
		uint32_t rings = __atomic_load_n(&s->file->doorbell, __ATOMIC_ACQUIRE);
		uint32_t offset = __atomic_exchange_n(&s->file->questions, 0, __ATOMIC_ACQUIRE);
		struct prof_question *question;

		while ((question = block_in(s, offset, PROF_SCRATCH)) &&
		       question->answer == PROF_PENDING) {
			offset = question->next;
			__atomic_store_n(&question->answer, answer_question(s, question),
					 __ATOMIC_RELEASE);
			upmu_prof_wake(&question->answer);
		}
		if (__atomic_load_n(&s->stop, __ATOMIC_ACQUIRE))
			return NULL;
		upmu_prof_wait(&s->file->doorbell, rings, false);
	}
}

int symbol_server_start(struct symbol_server *s)
{
	int error;

	/* The command may cut the profile itself short, before it has asked anything. */
	elf_file_prepare_process();
	/* An arena for the thread would take 64 MiB of an address space that may be capped. */
	mallopt(M_ARENA_MAX, 1);
	error = pthread_create(&s->thread, NULL, serve_questions, s);
	s->running = !error;
	if (!error)
		return 0;
	prof_raise(s->file, PROF_NO_SERVER);
	return upmu_fail(error, "cannot start a thread (%s); check 'ulimit -u' and free memory",
			 strerror(error));
}

void symbol_server_stop(struct symbol_server *s)
{
	if (!s->running)
		return;
	__atomic_store_n(&s->stop, true, __ATOMIC_RELEASE);
	__atomic_fetch_add(&s->file->doorbell, 1, __ATOMIC_RELEASE);
	upmu_prof_wake(&s->file->doorbell);
	pthread_join(s->thread, NULL);
	s->running = false;
}
