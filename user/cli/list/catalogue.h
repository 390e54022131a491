/* SPDX-License-Identifier: MIT */
/* What `upmu list` shows, as the JSON that it prints. */
#ifndef UPMU_CLI_LIST_CATALOGUE_H
#define UPMU_CLI_LIST_CATALOGUE_H

#include <jansson.h>

#include "countable.h"

struct catalogue_query {
	const struct upmu_topology *topology;
	countable_probe *probe;
	const char *word; /* NULL: any */
	bool all; /* with no word: also the cache and model events that cannot be counted */
};

/* The caller drops the reference. */
json_t *catalogue_build(const struct catalogue_query *query);

#endif
