// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <upmu/keep.h>

#include "util/alloc.h"
#include "evictor.h"

#define CACHE_LINE 64
/* Stands for the caches of a machine that does not describe them. */
#define ASSUMED_CACHE (32UL << 20)

void upmu_evictor_open(struct upmu_evictor *evictor, const struct upmu_cpuinfo *machine)
{
	size_t total = 0;

	for (int i = 0; i < machine->caches; i++)
		total += machine->cache[i].size;
	evictor->size = 2 * (total ? total : ASSUMED_CACHE);
	evictor->memory = upmu_xalloc_check(malloc(evictor->size));
	/* Untouched pages would all be one page of zeros, and a hypervisor merges equal ones. */
	for (size_t i = 0; i < evictor->size; i += CACHE_LINE)
		memcpy(evictor->memory + i, &i, sizeof(i));
}

/* It only reads: dirty lines would be written back during the sample. */
void upmu_evictor_run(const struct upmu_evictor *evictor)
{
	for (size_t i = 0; i < evictor->size; i += CACHE_LINE)
		upmu_keep(evictor->memory[i]);
}
