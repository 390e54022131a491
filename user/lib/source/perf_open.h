/* SPDX-License-Identifier: MIT */
/* The perf sources' groups: one for each type of core, with the events that really count. */
#ifndef UPMU_LIB_SOURCE_PERF_OPEN_H
#define UPMU_LIB_SOURCE_PERF_OPEN_H

#include "perf.h"

/* As struct upmu_source_ops has them. perf-mmap's groups get pages that allow user reads. */
int upmu_perf_open_groups(struct upmu *u, uint32_t wanted);
/* Opens a closed group for the calling thread, if it was ever usable. It allocates nothing. */
int upmu_perf_reopen_group(struct upmu_group *group);
void upmu_perf_close_groups(struct upmu *u);
struct upmu_group *upmu_perf_select(struct upmu *u);

#endif
