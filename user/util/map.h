/* SPDX-License-Identifier: MIT */
/* A hash map from bytes to an index into the caller's array. A zeroed map is empty. */
#ifndef UPMU_UTIL_MAP_H
#define UPMU_UTIL_MAP_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define UPMU_MAP_NONE UINT32_MAX

struct upmu_map {
	struct upmu_map_entry *entry;
	size_t capacity, count;
};

/* The key's value, or UPMU_MAP_NONE. */
uint32_t upmu_map_get(const struct upmu_map *map, const void *key, size_t size);
/*
 * Where the key's value is kept, until the next key is added. A new key is copied, and its value
 * starts as UPMU_MAP_NONE. A struct used as a key must have no padding.
 */
uint32_t *upmu_map_at(struct upmu_map *map, const void *key, size_t size);
void upmu_map_free(struct upmu_map *map);

static inline uint32_t *upmu_map_at_text(struct upmu_map *map, const char *key)
{
	return upmu_map_at(map, key, strlen(key));
}

static inline uint32_t *upmu_map_at_number(struct upmu_map *map, uint64_t key)
{
	return upmu_map_at(map, &key, sizeof(key));
}

#endif
