// SPDX-License-Identifier: MIT
/* The catalogue of names, and the nearest one to a name that is not in it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/error.h"
#include "names.h"

struct suggestion {
	char wanted[UPMU_MAX_SPELLING];
	char best[UPMU_MAX_SPELLING];
	size_t distance; /* of best, or the least that is too far */
	char longer[UPMU_MAX_SPELLING]; /* the shortest name that holds what is wanted */
};

void upmu_names_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context)
{
	upmu_generic_each(visit, context);
	upmu_cache_each(visit, context);
	upmu_sysfs_each(topology, visit, context);
	upmu_apple_each(topology, visit, context);
	upmu_pfm_each(topology, visit, context);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows[3][UPMU_MAX_SPELLING], height = strlen(a), width = strlen(b);

	for (size_t j = 0; j <= width; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= height; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= width; j++) {
			row[j] = a[i - 1] == b[j - 1] ? above[j - 1] : above[j - 1] + 1;
			row[j] = MIN(row[j], above[j] + 1);
			row[j] = MIN(row[j], row[j - 1] + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[height % 3][width];
}

static void consider_name(struct suggestion *search, const char *spelling, size_t length,
			  const char *name)
{
	size_t wanted = strlen(search->wanted), distance;
	char key[UPMU_MAX_SPELLING];

	upmu_name_squeeze(key, spelling, length);
	length = strlen(key);
	if (wanted >= 4 && strstr(key, search->wanted) &&
	    (!search->longer[0] || strlen(name) < strlen(search->longer)))
		snprintf(search->longer, sizeof(search->longer), "%s", name);
	if (length >= wanted + search->distance || wanted >= length + search->distance)
		return;
	distance = edit_distance(search->wanted, key);
	if (distance < search->distance) {
		search->distance = distance;
		snprintf(search->best, sizeof(search->best), "%s", name);
	}
}

static void visit_name(const struct upmu_name *name, void *search)
{
	consider_name(search, name->name, strlen(name->name), name->name);
	for (const char *alias = name->aliases; *alias; alias += strspn(alias, " ")) {
		size_t length = strcspn(alias, " ");

		consider_name(search, alias, length, name->name);
		alias += length;
	}
}

int upmu_name_unknown(const struct upmu_topology *topology, const char *name)
{
	const char *bare = upmu_name_after_any(name, "PERF_COUNT_HW PERF_COUNT_SW");
	struct suggestion search = { 0 };

	if (!bare)
		bare = name;
	upmu_name_squeeze(search.wanted, bare, strlen(bare));
	search.distance = MIN(strlen(search.wanted) / 3, 4) + 1;
	upmu_names_each(topology, visit_name, &search);
	if (!search.best[0] && !search.longer[0])
		return upmu_fail(
			EINVAL,
			"there is no event '%s' on this machine; 'upmu list' shows the names",
			name);
	return upmu_fail(
		EINVAL,
		"there is no event '%s' on this machine ('upmu list' shows the names); did you mean '%s'?",
		name, search.best[0] ? search.best : search.longer);
}
