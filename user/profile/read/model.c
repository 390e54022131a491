// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

struct index_slot {
	uint64_t key;
	uint32_t value;
	bool used;
};

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static struct index_slot *probe(const struct index_map *map, uint64_t key)
{
	size_t at = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32;

	for (;; at++) {
		struct index_slot *slot = &map->slots[at & (map->size - 1)];

		if (!slot->used || slot->key == key)
			return slot;
	}
}

uint32_t *index_find(struct index_map *map, uint64_t key)
{
	struct index_slot *slot;

	if (map->count >= map->size / 2) {
		struct index_map old = *map;

		map->size = old.size ? 2 * old.size : 64;
		map->slots = upmu_xcalloc(map->size, sizeof(*slot));
		for (size_t i = 0; i < old.size; i++) {
			if (old.slots[i].used)
				*probe(map, old.slots[i].key) = old.slots[i];
		}
		free(old.slots);
	}
	slot = probe(map, key);
	if (!slot->used) {
		*slot = (struct index_slot){ key, NONE, true };
		map->count++;
	}
	return &slot->value;
}

void index_free(struct index_map *map)
{
	free(map->slots);
	*map = (struct index_map){ 0 };
}

void profile_init(struct profile *profile, uint32_t counters)
{
	*profile = (struct profile){ .runs = 1, .nr_metrics = counters + 1 };
	profile_add_path(profile, 0, NONE);
}

void profile_free(struct profile *profile)
{
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		free(profile->functions[i].name);
		free(profile->functions[i].source);
		free(profile->functions[i].module);
		free(profile->functions[i].label);
	}
	for (int i = 0; i < PROF_MAX_EVENTS; i++) {
		free(profile->counters[i].name);
		free(profile->counters[i].unit);
	}
	for (uint32_t i = 0; i < profile->nr_notes; i++)
		free(profile->notes[i]);
	free(profile->command);
	free(profile->functions);
	free(profile->threads);
	free(profile->paths);
	free(profile->self);
	*profile = (struct profile){ 0 };
}

uint32_t profile_add_path(struct profile *profile, uint32_t parent, uint32_t function)
{
	uint32_t index = profile->nr_paths++;

	profile->paths = upmu_xgrow(profile->paths, index, sizeof(struct path));
	profile->self = upmu_xgrow(profile->self, index, profile->nr_metrics * sizeof(double));
	profile->paths[index] =
		(struct path){ .parent = parent, .function = function, .min = INFINITY };
	return index;
}

struct function *profile_add_function(struct profile *profile)
{
	return APPEND(profile->functions, profile->nr_functions);
}

uint32_t profile_find_counter(const struct profile *profile, const char *name)
{
	for (uint32_t i = 0; i + 1 < profile->nr_metrics; i++) {
		if (!strcmp(profile->counters[i].name, name))
			return i;
	}
	return NONE;
}

void profile_note(struct profile *profile, const char *format, ...)
{
	bool drop = profile->nr_notes == MAX_NOTES;
	va_list args;
	char *note;

	va_start(args, format);
	note = upmu_xvasprintf(format, args);
	va_end(args);
	for (uint32_t i = 0; i < profile->nr_notes; i++)
		drop = drop || !strcmp(profile->notes[i], note);
	if (drop)
		free(note);
	else
		profile->notes[profile->nr_notes++] = note;
}
