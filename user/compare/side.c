// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "side.h"

/* Not the label, which another benchmark could have for its name. The caller frees it. */
static char *benchmark_key(const char *name, unsigned int ordinal)
{
	return upmu_xasprintf("%u %s", ordinal, name);
}

const struct compare_benchmark *compare_benchmark_find(const struct compare_side *side,
						       const struct compare_benchmark *like)
{
	char *key = benchmark_key(like->name, like->ordinal);
	uint32_t index = upmu_map_get(&side->by_name, key, strlen(key));

	free(key);
	return index == UPMU_MAP_NONE ? NULL : &side->benchmark[index];
}

const struct compare_series *compare_series_find(const struct compare_benchmark *benchmark,
						 const char *name)
{
	uint32_t index;

	if (!benchmark)
		return NULL;
	index = upmu_map_get(&benchmark->by_name, name, strlen(name));
	return index == UPMU_MAP_NONE ? NULL : &benchmark->series[index];
}

bool compare_has_namesake(const struct compare_benchmark *benchmark,
			  const struct compare_series *series)
{
	uint32_t first;

	if (!benchmark)
		return false;
	first = upmu_map_get(&benchmark->by_lower, series->lower, strlen(series->lower));
	return first != UPMU_MAP_NONE && (benchmark->series[first].namesake ||
					  strcmp(benchmark->series[first].name, series->name) != 0);
}

/* Counts the run being read, once. */
static void count_run(const struct compare_side *side, size_t *runs, size_t *next_run)
{
	if (*next_run <= side->runs)
		++*runs;
	*next_run = side->runs + 1;
}

struct compare_benchmark *compare_benchmark_add(struct compare_side *side, const char *name,
						unsigned int ordinal)
{
	char *key = benchmark_key(name, ordinal);
	uint32_t *index = upmu_map_at_text(&side->by_name, key);
	struct compare_benchmark *benchmark;

	free(key);
	if (*index == UPMU_MAP_NONE) {
		*index = side->benchmarks;
		benchmark = APPEND(side->benchmark, side->benchmarks);
		benchmark->name = upmu_xstrdup(name);
		benchmark->label = upmu_xasprintf(ordinal ? "%s #%u" : "%s", name, ordinal);
		benchmark->ordinal = ordinal;
	}
	benchmark = &side->benchmark[*index];
	count_run(side, &benchmark->runs, &benchmark->next_run);
	return benchmark;
}

struct compare_series *compare_series_add(struct compare_benchmark *benchmark, const char *name)
{
	uint32_t *index = upmu_map_at_text(&benchmark->by_name, name), *first;
	struct compare_series *series;

	if (*index != UPMU_MAP_NONE)
		return &benchmark->series[*index];
	*index = benchmark->count;
	series = APPEND(benchmark->series, benchmark->count);
	series->name = upmu_xstrdup(name);
	series->lower = upmu_xstrdup(name);
	for (char *c = series->lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	first = upmu_map_at_text(&benchmark->by_lower, series->lower);
	if (*first == UPMU_MAP_NONE)
		*first = *index;
	else
		benchmark->series[*first].namesake = true;
	return series;
}

struct compare_value *compare_value_add(const struct compare_side *side,
					struct compare_series *series, double value)
{
	struct compare_value *added = APPEND(series->value, series->values);

	*added = (struct compare_value){ .run = side->runs, .value = value, .mean = NAN };
	return added;
}

void compare_note_add(struct compare_side *side, const char *code, const char *benchmark,
		      char *message)
{
	char *key = upmu_xasprintf("%zu %s%s", strlen(code), code, benchmark ? benchmark : "");
	uint32_t *index = upmu_map_at_text(&side->by_note, key);

	free(key);
	if (*index == UPMU_MAP_NONE) {
		*index = side->notes;
		*APPEND(side->note, side->notes) =
			(struct compare_note){ .code = upmu_xstrdup(code),
					       .message = message,
					       .benchmark =
						       benchmark ? upmu_xstrdup(benchmark) : NULL };
	} else {
		free(message);
	}
	count_run(side, &side->note[*index].runs, &side->note[*index].next_run);
}

static void benchmark_free(struct compare_benchmark *benchmark)
{
	for (size_t i = 0; i < benchmark->count; i++) {
		free(benchmark->series[i].name);
		free(benchmark->series[i].lower);
		free(benchmark->series[i].value);
	}
	upmu_map_free(&benchmark->by_name);
	upmu_map_free(&benchmark->by_lower);
	free(benchmark->series);
	free(benchmark->name);
	free(benchmark->label);
}

void compare_side_free(struct compare_side *side)
{
	for (size_t i = 0; i < side->benchmarks; i++)
		benchmark_free(&side->benchmark[i]);
	for (size_t i = 0; i < side->notes; i++) {
		free(side->note[i].code);
		free(side->note[i].message);
		free(side->note[i].benchmark);
	}
	upmu_map_free(&side->by_name);
	upmu_map_free(&side->by_note);
	upmu_map_free(&side->events);
	free(side->benchmark);
	free(side->note);
	free(side->model);
	free(side->caches);
	free(side->reset);
	*side = (struct compare_side){ .name = side->name };
}
