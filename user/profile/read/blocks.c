// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/error.h"
#include "profile/format/store.h"
#include "blocks.h"

/* Returns what is wrong with a file of this size, or NULL. Past its end, header holds zeros. */
static const char *check_header(const struct prof_header *header, uint64_t size)
{
	static const char truncated[] = "is truncated; copy or record it again";

	if (!size || memcmp(header->magic, PROF_MAGIC, MIN(size, sizeof(header->magic))) != 0)
		return "is not a upmu profile; make one with 'upmu profile'";
	if (size < sizeof(*header))
		return truncated;
	if (header->version != PROF_VERSION)
		return "is in a version of the format that this upmu does not know; use a newer upmu";
	if (header->used < sizeof(*header) || header->used % PROF_ALIGN ||
	    header->counters > PROF_MAX_EVENTS || !(header->tick_rate >= 1e3) ||
	    header->tick_rate > 1e12)
		return PROFILE_CORRUPT;
	if (size < header->used)
		return truncated;
	if (header->state == PROF_SEALED)
		return size == header->used ? NULL : PROFILE_CORRUPT;
	return header->state == PROF_LIVE && !header->checksum ? NULL : PROFILE_CORRUPT;
}

/* Reads in order, so that in a live file no block refers to an unread one. */
static int read_start(int fd, void *buffer, size_t size, const char *path)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)buffer + done, size - done, done);
		int code = got ? errno : ENODATA;

		if (got <= 0)
			return upmu_fail(code, PROFILE_UNREADABLE, path, strerror(code));
		done += got;
	}
	return 0;
}

int profile_file_read(struct profile_file *file, int fd, const char *path)
{
	struct prof_header header = { 0 };
	const char *fault;
	struct stat st;
	bool running;
	int err;

	upmu_memory_cure = "raise 'ulimit -v', or record fewer functions with --only or --skip";
	*file = (struct profile_file){ .path = path };
	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		return upmu_fail(EBADMSG,
				 "'%s' is not a regular file; name one that 'upmu profile' wrote",
				 path);
	err = read_start(fd, &header, MIN((size_t)st.st_size, sizeof(header)), path);
	if (err)
		return err;
	fault = check_header(&header, st.st_size);
	if (fault)
		return upmu_fail(EBADMSG, "'%s' %s", path, fault);
	running = header.state == PROF_LIVE && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	file->header = upmu_xalloc_check(malloc(header.used));
	err = read_start(fd, file->header, header.used, path);
	*file->header = header;
	file->now = running ? prof_now() : 0;
	return err;
}

uint64_t profile_checksum(const struct prof_header *header)
{
	uint64_t sum = 0;

	for (size_t at = 0; at < header->used; at += sizeof(sum)) {
		uint64_t word = 0;

		if (at != offsetof(struct prof_header, checksum))
			memcpy(&word, (const char *)header + at, sizeof(word));
		sum = (sum ^ word) * 0x9e3779b97f4a7c15;
		sum ^= sum >> 32;
	}
	return sum;
}

static int by_offset(const void *left, const void *right)
{
	return compare_numbers(*(const uint32_t *)left, *(const uint32_t *)right);
}

uint32_t offsets_find(const struct offsets *offsets, uint32_t offset)
{
	const uint32_t *found = NULL;

	if (offsets->count)
		found = bsearch(&offset, offsets->at, offsets->count, sizeof(offset), by_offset);
	return found ? found - offsets->at : NONE;
}

static bool has_strings(const struct prof_block *block, size_t at, int count)
{
	const char *bytes = (const char *)block;

	for (; count; count--) {
		if (at >= block->size || !memchr(bytes + at, 0, block->size - at))
			return false;
		at += strlen(bytes + at) + 1;
	}
	return true;
}

const struct prof_symbol *next_symbol(const struct prof_symbol *symbol)
{
	const char *name = (const char *)(symbol + 1);

	return (const void *)((const char *)symbol +
			      upmu_prof_pack_symbol(NULL, *symbol, name, next_string(name)));
}

static bool has_symbols(const struct prof_symbols *block)
{
	const struct prof_symbol *symbol = (const void *)block->records;

	for (uint32_t i = 0; i < block->count; i++, symbol = next_symbol(symbol)) {
		size_t at = (const char *)symbol - (const char *)block;

		if (!has_strings(&block->block, at + sizeof(*symbol), 2))
			return false;
	}
	return true;
}

static bool well_formed(const struct prof_block *block, uint32_t counters)
{
	switch (block->type) {
	case PROF_COMMAND:
		return has_strings(block, offsetof(struct prof_strings, text), 1);
	case PROF_EVENT:
		return has_strings(block, offsetof(struct prof_strings, text), 4);
	case PROF_MODULE:
		return has_strings(block, offsetof(struct prof_module, path), 1) &&
		       ((const struct prof_module *)block)->id_size <= 32;
	case PROF_SYMBOLS:
		return has_symbols((const struct prof_symbols *)block);
	case PROF_TREE:
		return block->size >= sizeof(struct prof_tree) + counters * sizeof(int64_t);
	case PROF_NODES:
		return ((const struct prof_nodes *)block)->count <=
		       (block->size - PROF_ALIGN) / prof_node_size(counters);
	default:
		return true;
	}
}

bool profile_file_scan(struct profile_file *file)
{
	const struct prof_header *header = file->header;

	if (header->state == PROF_SEALED && header->checksum != profile_checksum(header))
		return false;
	for (uint32_t at = sizeof(*header); at < header->used;) {
		const struct prof_block *block = (const void *)((const char *)header + at);

		/* A process that was killed as it took a block has left zeros. */
		if (!block->size && !block->type) {
			at += PROF_ALIGN;
			continue;
		}
		if (!block->size || block->size % PROF_ALIGN || block->size > header->used - at ||
		    !well_formed(block, header->counters))
			return false;
		if (block->type != PROF_UNFINISHED && block->type < PROF_SCRATCH)
			*APPEND(file->of[block->type].at, file->of[block->type].count) = at;
		at += block->size;
	}
	return true;
}

void profile_file_free(struct profile_file *file)
{
	for (int i = 0; i < PROF_SCRATCH; i++)
		free(file->of[i].at);
	free(file->header);
}
