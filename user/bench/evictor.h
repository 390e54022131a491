/* SPDX-License-Identifier: MIT */
/* Empties the CPU's caches, for cold runs. */
#ifndef UPMU_BENCH_EVICTOR_H
#define UPMU_BENCH_EVICTOR_H

#include "util/cpuinfo.h"

struct upmu_evictor {
	char *memory;
	size_t size;
};

void upmu_evictor_open(struct upmu_evictor *evictor, const struct upmu_cpuinfo *machine);
void upmu_evictor_run(const struct upmu_evictor *evictor);

#endif
