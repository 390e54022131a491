/* SPDX-License-Identifier: MIT */
/* perf_event: one group for each type of core, counting the handle's thread. */
#ifndef UPMU_LIB_SOURCE_PERF_H
#define UPMU_LIB_SOURCE_PERF_H

#include "lib/handle.h"

/* perf_read.c has these. */
extern const struct upmu_source_ops upmu_perf_mmap_source, upmu_perf_read_source;

#define upmu_perf_is_mapped(u) ((u)->source->id == UPMU_SOURCE_PERF_MMAP)

/* Opens an event on the calling thread. Returns its descriptor, or fails with a sentence. */
int upmu_perf_open(struct perf_event_attr *attr, int leader, const char *name);

/* Maps an event's page and any ring, read-only. Returns 0, or fails with a sentence. */
int upmu_perf_map(int fd, size_t pages, const volatile struct perf_event_mmap_page **page);
void upmu_perf_unmap(const struct upmu *u, const volatile struct perf_event_mmap_page *page,
		     size_t pages);

/* As struct upmu_source_ops has them. perf-mmap's groups get pages that allow user reads. */
int upmu_perf_open_groups(struct upmu *u, uint32_t wanted);
void upmu_perf_close_groups(struct upmu *u);
struct upmu_group *upmu_perf_select(struct upmu *u);

/* Whether event i's descriptor is still the event's, and not closed or some file of the program's. */
bool upmu_perf_owns(const struct upmu_group *group, int i);
/* Fills in snapshot->perf, from descriptors that are known to be the group's. */
bool upmu_perf_read_group(const struct upmu_group *group, struct upmu_snapshot *snapshot);

#endif
