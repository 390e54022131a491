/* SPDX-License-Identifier: MIT */
/* A core PMU's events/ and format/ folders. A line has room for UPMU_MAX_SPELLING. */
#ifndef UPMU_LIB_EVENT_PMU_H
#define UPMU_LIB_EVENT_PMU_H

#include <dirent.h>

#include "names.h"

struct upmu_pmu {
	const char *root, *name;
};

/* Some bits of config, config1 or config2. */
struct upmu_field {
	unsigned int word;
	uint64_t mask;
};

struct upmu_pmu upmu_pmu_of(const struct upmu_topology *topology, int type);

DIR *upmu_pmu_open(struct upmu_pmu pmu, const char *folder);
/* Skips events' scales and units, and closes the folder at its end. dir may be NULL. */
const char *upmu_pmu_next(DIR *dir);
bool upmu_pmu_read(struct upmu_pmu pmu, const char *folder, const char *file, char *line);
/* Reads the file that name spells, and gives its own spelling too if file is not NULL. */
bool upmu_pmu_look_up(struct upmu_pmu pmu, const char *folder, const char *name, char *line,
		      char *file);

bool upmu_pmu_field(struct upmu_pmu pmu, const char *name, struct upmu_field *field);
/* The bits of config that mean something; all, if the kernel does not say. */
uint64_t upmu_pmu_config_bits(struct upmu_pmu pmu);

#endif
