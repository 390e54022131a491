/* SPDX-License-Identifier: MIT */
/* perf_event: opening an event, and building a group that counts the handle's thread. */
#ifndef UPMU_LIB_SOURCE_PERF_H
#define UPMU_LIB_SOURCE_PERF_H

#include "lib/handle.h"

/* Long enough for a group that shares the counters with others to get a turn. */
#define UPMU_PERF_TURN_NS 30000000

/* Opens an event on the calling thread. Returns its descriptor, or fails with a sentence. */
int upmu_perf_open(struct perf_event_attr *attr, int leader, const char *name);
/* Maps an event's page and any ring, read-only. Returns 0, or fails with a sentence. */
int upmu_perf_map(int fd, size_t pages, const volatile struct perf_event_mmap_page **page);
void upmu_perf_unmap(const struct upmu *u, const volatile struct perf_event_mmap_page *page,
		     size_t pages);

/* Makes event the group's number i, which is above all that it has. Fails with a sentence. */
int upmu_perf_add(struct upmu_group *group, int i, const struct upmu_event *event);
void upmu_perf_close_descriptors(struct upmu_group *group);
void upmu_perf_disable(const struct upmu_group *group);
/* This also makes perf write the pages' offsets afresh, which a read() can leave out of step. */
void upmu_perf_restart(const struct upmu_group *group);
/* Whether event i's descriptor is still the event's, and not closed or some file of the program's. */
bool upmu_perf_owns(const struct upmu_group *group, int i);
/* Fills in snapshot->perf, from descriptors that are known to be the group's. */
bool upmu_perf_read_group(const struct upmu_group *group, struct upmu_snapshot *snapshot);
/* Intel's top-down metrics are fractions of `slots`, all in one register. They take no counter. */
bool upmu_perf_is_metric(const struct upmu_encoding *encoding);

static inline bool upmu_perf_is_mapped(const struct upmu *u)
{
	return u->source->id == UPMU_SOURCE_PERF_MMAP;
}

static inline bool upmu_perf_on_own_type(const struct upmu_group *group)
{
	return !group->cpus || upmu_cpus_has(group->cpus, upmu_owner_cpu(&group->u->owner));
}

#endif
