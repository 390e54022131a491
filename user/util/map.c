// SPDX-License-Identifier: MIT
/* Open addressing, at most half full. hsearch() cannot grow, and takes only strings. */
#include <stdbool.h>
#include <stdlib.h>

#include "alloc.h"
#include "map.h"

struct upmu_map_entry {
	union {
		char bytes[8]; /* a number needs no allocation */
		char *copy; /* of a longer key */
	};
	uint32_t size, value;
	uint32_t hash; /* 0 if the entry is free */
};

static bool has_copy(const struct upmu_map_entry *entry)
{
	return entry->size > sizeof(entry->bytes);
}

/* FNV-1a, folded so that the high bits count. Never 0. */
static uint32_t hash_bytes(const unsigned char *key, size_t size)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ key[i]) * 0x100000001b3;
	return (uint32_t)(hash ^ hash >> 32) | 1U << 31;
}

static const char *entry_key(const struct upmu_map_entry *entry)
{
	return has_copy(entry) ? entry->copy : entry->bytes;
}

/* The key's entry, or the free one where it belongs. */
static struct upmu_map_entry *find_entry(const struct upmu_map *map, const void *key, size_t size,
					 uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct upmu_map_entry *entry = &map->entry[at & (map->capacity - 1)];

		if (!entry->hash)
			return entry;
		if (entry->hash == hash && entry->size == size &&
		    !memcmp(entry_key(entry), key, size))
			return entry;
	}
}

static void double_capacity(struct upmu_map *map)
{
	struct upmu_map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 8;
	map->entry = upmu_xcalloc(map->capacity, sizeof(*map->entry));
	for (size_t i = 0; i < old.capacity; i++) {
		const struct upmu_map_entry *entry = &old.entry[i];

		if (entry->hash)
			*find_entry(map, entry_key(entry), entry->size, entry->hash) = *entry;
	}
	free(old.entry);
}

uint32_t upmu_map_get(const struct upmu_map *map, const void *key, size_t size)
{
	const struct upmu_map_entry *entry;

	if (!map->count)
		return UPMU_MAP_NONE;
	entry = find_entry(map, key, size, hash_bytes(key, size));
	return entry->hash ? entry->value : UPMU_MAP_NONE;
}

uint32_t *upmu_map_at(struct upmu_map *map, const void *key, size_t size)
{
	uint32_t hash = hash_bytes(key, size);
	struct upmu_map_entry *entry;

	if (!map->capacity)
		double_capacity(map);
	entry = find_entry(map, key, size, hash);
	if (entry->hash)
		return &entry->value;
	if (++map->count > map->capacity / 2) {
		double_capacity(map);
		entry = find_entry(map, key, size, hash);
	}
	*entry = (struct upmu_map_entry){ .size = size, .value = UPMU_MAP_NONE, .hash = hash };
	if (has_copy(entry))
		entry->copy = memcpy(upmu_xcalloc(size, 1), key, size);
	else
		memcpy(entry->bytes, key, size);
	return &entry->value;
}

void upmu_map_free(struct upmu_map *map)
{
	for (size_t i = 0; i < map->capacity; i++) {
		if (has_copy(&map->entry[i]))
			free(map->entry[i].copy);
	}
	free(map->entry);
	*map = (struct upmu_map){ 0 };
}
