// SPDX-License-Identifier: MIT
/* perf's cache events: a cache, then an operation and a result, of which either may be left out. */
#include <stdio.h>

#include <linux/perf_event.h>

#include "lib/macros.h"
#include "names.h"

#define LOADS (1 << PERF_COUNT_HW_CACHE_OP_READ)
#define PREFETCHES (1 << PERF_COUNT_HW_CACHE_OP_PREFETCH)
#define ALL ((1 << PERF_COUNT_HW_CACHE_OP_MAX) - 1)

struct cache_part {
	const char *name, *spellings, *text;
	unsigned int operations; /* that a cache has */
};

/* Each table is in the order of its perf_event constants. */
static const struct cache_part caches[] = {
	{ "L1-dcache", "L1-dcache l1d L1-data", "the level 1 data cache", ALL },
	{ "L1-icache", "L1-icache l1i L1-instruction", "the level 1 instruction cache",
	  LOADS | PREFETCHES },
	{ "LLC", "LLC LL", "the last-level cache", ALL },
	{ "dTLB", "dTLB Data-TLB", "the data TLB", ALL },
	{ "iTLB", "iTLB Instruction-TLB", "the instruction TLB", LOADS },
	{ "branch", "branch bpu btb bpc", "the branch predictor", LOADS },
	{ "node", "node", "local memory", ALL },
};

static const struct cache_part operations[] = {
	{ "load", "load loads read op-read", "Loads", 0 },
	{ "store", "store stores write op-write", "Stores", 0 },
	{ "prefetch", "prefetch prefetches speculative-read speculative-load op-prefetch",
	  "Prefetches", 0 },
};

static const struct cache_part results[] = {
	{ "", "refs reference references ops access accesses result-access", "reach", 0 },
	{ "-misses", "miss misses result-miss", "miss", 0 },
};

/* The part that comes next, or -1. libpfm4 puts colons between them. */
static int take_part(const char **at, const struct cache_part *parts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *rest = upmu_name_after_any(*at, parts[i].spellings);

		if (rest) {
			*at = rest + (rest[0] == ':' && rest[1]);
			return (int)i;
		}
	}
	return -1;
}

static void write_name(char *name, size_t cache, size_t operation, size_t result)
{
	const char *plural = operation == PERF_COUNT_HW_CACHE_OP_PREFETCH ? "es" : "s";

	snprintf(name, UPMU_MAX_NAME, "%s-%s%s", caches[cache].name, operations[operation].name,
		 result ? results[result].name : plural);
}

int upmu_cache_find(const struct upmu_topology *topology, const char *name,
		    struct upmu_event *event)
{
	const char *at = upmu_name_without(upmu_name_without(name, "PERF_COUNT_"), "HW_CACHE_");
	int cache = take_part(&at, caches, ARRAY_SIZE(caches));
	int result, operation;

	/* "branch" alone is far more likely a slip for "branches". */
	if (cache < 0 || upmu_name_equal(name, "branch"))
		return 0;
	result = take_part(&at, results, ARRAY_SIZE(results));
	operation = take_part(&at, operations, ARRAY_SIZE(operations));
	if (result < 0)
		result = take_part(&at, results, ARRAY_SIZE(results));
	if (operation < 0)
		operation = PERF_COUNT_HW_CACHE_OP_READ;
	if (result < 0)
		result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;
	if (*at || !(caches[cache].operations & 1U << operation))
		return 0;
	write_name(event->name, cache, operation, result);
	upmu_event_set_all(event, topology, PERF_TYPE_HW_CACHE,
			   cache | operation << 8 | result << 16);
	return 1;
}

void upmu_cache_each(upmu_name_visitor *visit, void *context)
{
	char name[UPMU_MAX_NAME], text[128];

	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t operation = 0; operation < ARRAY_SIZE(operations); operation++) {
			if (!(caches[cache].operations & 1U << operation))
				continue;
			for (size_t result = 0; result < ARRAY_SIZE(results); result++) {
				write_name(name, cache, operation, result);
				snprintf(text, sizeof(text), "%s that %s %s",
					 operations[operation].text, results[result].text,
					 caches[cache].text);
				visit(&(struct upmu_name){ name, "cache", text, "" }, context);
			}
		}
	}
}
