// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_strings; i++)
		free(profile->strings[i]);
	free(profile->strings);
	free(profile->notes);
	upmu_map_free(&profile->noted);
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

const char *profile_keep(struct profile *profile, char *text)
{
	*APPEND(profile->strings, profile->nr_strings) = upmu_xalloc_check(text);
	return text;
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
	va_list args;
	char *note;

	va_start(args, format);
	note = upmu_xvasprintf(format, args);
	va_end(args);
	if (first_number(upmu_map_at_text(&profile->noted, note), profile->nr_notes) <
	    profile->nr_notes)
		free(note);
	else
		*APPEND(profile->notes, profile->nr_notes) = profile_keep(profile, note);
}
