/* SPDX-License-Identifier: MIT */
/* From the bytes of a profile file, which may be anything, to a profile. */
#ifndef UPMU_PROFILE_READ_DECODE_H
#define UPMU_PROFILE_READ_DECODE_H

#include "model.h"

struct snapshot {
	struct prof_header *header; /* and header->used bytes in all, aligned to 8 */
	uint64_t now; /* the time, if a process is still writing the file; else 0 */
};

struct offsets {
	uint32_t *at; /* rising */
	uint32_t count;
};

/* The published blocks of a file, by type. Each is long enough, and its strings end inside it. */
struct blocks {
	const struct prof_header *header;
	struct offsets of[PROF_SCRATCH];
};

static inline const void *block_at(const struct blocks *blocks, enum prof_type type, uint32_t i)
{
	return (const char *)blocks->header + blocks->of[type].at[i];
}

static inline const char *next_string(const char *string)
{
	return string + __builtin_strlen(string) + 1;
}

/* Functions that return text return NULL, or what is wrong with the file: "is truncated; ...". */

/* blocks.c. header holds the first bytes of a file of this size, and zeros after its end. */
const char *check_header(const struct prof_header *header, uint64_t size);
uint64_t profile_checksum(const struct prof_header *header);
const char *blocks_scan(struct blocks *blocks, const struct prof_header *header);
void blocks_free(struct blocks *blocks);
/* The index of offset, or NONE. */
uint32_t offsets_find(const struct offsets *offsets, uint32_t offset);
void offsets_add(struct offsets *offsets, uint32_t offset);
/* The record after symbol in a block that blocks_scan() passed. */
const struct prof_symbol *next_symbol(const struct prof_symbol *symbol);
extern const char profile_corrupt[];

/* decode.c. The header must have passed check_header(). Free profile whatever the result. */
const char *profile_decode(struct profile *profile, const struct snapshot *snapshot);
/* notes.c. cut_short counts the processes that ended unseen with calls in progress. */
void note_losses(struct profile *profile, const struct blocks *blocks, bool running,
		 size_t cut_short);

/* load.c. Both return an exit status, after a message. */
int snapshot_read(struct snapshot *snapshot, int fd, const char *path);
/* Named and labelled. A profile with no calls is a failure, with a hint. */
int profile_load(struct profile *profile, const char *path);

#endif
