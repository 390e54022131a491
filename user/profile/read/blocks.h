/* SPDX-License-Identifier: MIT */
/* The bytes of a profile file, which may be anything, and the blocks among them. */
#ifndef UPMU_PROFILE_READ_BLOCKS_H
#define UPMU_PROFILE_READ_BLOCKS_H

#include <string.h>

#include "model.h"

struct offsets {
	uint32_t *at; /* rising */
	uint32_t count;
};

/* A copy, since a live file changes. */
struct profile_file {
	const char *path;
	struct prof_header *header; /* and header->used bytes in all */
	uint64_t now; /* the time, if a process is still writing the file; else 0 */
	/* The published blocks, by type. Each is long enough, and its strings end inside it. */
	struct offsets of[PROF_SCRATCH];
};

/*
 * Reads the file and checks its header. Fails with -EBADMSG if that is no profile's, or as
 * pread() does. Free the file whatever the result.
 */
int profile_file_read(struct profile_file *file, int fd, const char *path);
/* Finds the blocks, and returns whether they and the checksum are sound. */
bool profile_file_scan(struct profile_file *file);
void profile_file_free(struct profile_file *file);
uint64_t profile_checksum(const struct prof_header *header);

/* The index of offset, or NONE. */
uint32_t offsets_find(const struct offsets *offsets, uint32_t offset);
/* The record after symbol, in a block that is sound. */
const struct prof_symbol *next_symbol(const struct prof_symbol *symbol);

static inline const void *block_at(const struct profile_file *file, enum prof_type type, uint32_t i)
{
	return (const char *)file->header + file->of[type].at[i];
}

static inline const char *next_string(const char *string)
{
	return string + strlen(string) + 1;
}

#define PROFILE_CORRUPT "is corrupt; record it again"
#define PROFILE_UNREADABLE "cannot read '%s' (%s); name a file that 'upmu profile' wrote"

#endif
