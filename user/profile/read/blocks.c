// SPDX-License-Identifier: MIT
/* Checks a profile's header, and finds its blocks. */
#include <stdlib.h>
#include <string.h>

#include "decode.h"
#include "profile/format/store.h"

const char profile_corrupt[] = "is corrupt; record it again";

const char *check_header(const struct prof_header *header, uint64_t size)
{
	static const char truncated[] = "is truncated; copy or record it again";
	size_t magic = size < sizeof(header->magic) ? size : sizeof(header->magic);

	if (!size || memcmp(header->magic, PROF_MAGIC, magic) != 0)
		return "is not a upmu profile; make one with 'upmu profile'";
	if (size < sizeof(*header))
		return truncated;
	if (header->version != PROF_VERSION)
		return "is in a version of the format that this upmu does not know; use a newer upmu";
	if (header->used < sizeof(*header) || header->used % PROF_ALIGN ||
	    header->counters > PROF_MAX_EVENTS || !(header->tick_rate >= 1e3) ||
	    header->tick_rate > 1e12)
		return profile_corrupt;
	if (size < header->used)
		return truncated;
	if (header->state == PROF_SEALED)
		return size == header->used ? NULL : profile_corrupt;
	return header->state == PROF_LIVE && !header->checksum ? NULL : profile_corrupt;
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

void offsets_add(struct offsets *offsets, uint32_t offset)
{
	*APPEND(offsets->at, offsets->count) = offset;
}

uint32_t offsets_find(const struct offsets *offsets, uint32_t offset)
{
	uint32_t low = 0, high = offsets->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (offsets->at[middle] < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < offsets->count && offsets->at[low] == offset ? low : NONE;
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

const char *blocks_scan(struct blocks *blocks, const struct prof_header *header)
{
	*blocks = (struct blocks){ .header = header };
	for (uint32_t at = sizeof(*header); at < header->used;) {
		const struct prof_block *block = (const void *)((const char *)header + at);

		/* A process that was killed as it took a block has left zeros. */
		if (!block->size && !block->type) {
			at += PROF_ALIGN;
			continue;
		}
		if (!block->size || block->size % PROF_ALIGN || block->size > header->used - at ||
		    !well_formed(block, header->counters))
			return profile_corrupt;
		if (block->type != PROF_UNFINISHED && block->type < PROF_SCRATCH)
			offsets_add(&blocks->of[block->type], at);
		at += block->size;
	}
	return NULL;
}

void blocks_free(struct blocks *blocks)
{
	for (int i = 0; i < PROF_SCRATCH; i++)
		free(blocks->of[i].at);
}
