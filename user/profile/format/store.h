/* SPDX-License-Identifier: MIT */
/* A live profile, shared by the tool and every profiled process. Nothing here takes a lock. */
#ifndef UPMU_PROFILE_FORMAT_STORE_H
#define UPMU_PROFILE_FORMAT_STORE_H

#include <stdbool.h>
#include <stddef.h>

#include <upmu/clock.h>

#include "format.h"

static inline uint64_t prof_now(void)
{
	return upmu_ticks() << PROF_TIME_SHIFT;
}

static inline void *prof_at(struct prof_header *file, uint32_t offset)
{
	return (char *)file + offset;
}

static inline uint32_t prof_offset(const struct prof_header *file, const void *place)
{
	return (const char *)place - (const char *)file;
}

static inline void prof_raise(struct prof_header *file, uint32_t flag)
{
	__atomic_fetch_or(&file->flags, flag, __ATOMIC_RELAXED);
}

/* Readers pass over a block until it is published. */
static inline void prof_publish(struct prof_block *block, enum prof_type type)
{
	__atomic_store_n(&block->type, type, __ATOMIC_RELEASE);
}

/*
 * A zeroed block, or NULL if the file or its disk is full. A caller that has not mapped all of the
 * file passes map_up_to(), which maps that many bytes or returns false.
 */
void *upmu_prof_allocate_with(struct prof_header *file, size_t size, bool (*map_up_to)(size_t end));

static inline void *upmu_prof_allocate(struct prof_header *file, size_t size)
{
	return upmu_prof_allocate_with(file, size, NULL);
}

/* Puts block first in the list at head; link is its field for the one after it. */
void upmu_prof_link(struct prof_header *file, uint32_t *head, void *block, uint32_t *link);

/* Returns the record's size, and writes it unless record is NULL. */
size_t upmu_prof_pack_symbol(char *record, struct prof_symbol symbol, const char *name,
			     const char *source);

/* Sleeps while *word is value; if briefly, for a tenth of a second at most. */
void upmu_prof_wait(uint32_t *word, uint32_t value, bool briefly);
void upmu_prof_wake(uint32_t *word);
/* Waits for the tool's answer, which is PROF_UNKNOWN if the tool has gone. */
enum prof_answer upmu_prof_ask(struct prof_header *file, struct prof_question *question);

#endif
