// SPDX-License-Identifier: MIT
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/flags.h"
#include "lib/macros.h"
#include "lib/wrap.h"
#include "perf_open.h"
#include "perf_read.h"

/*
 * Returns flags: MULTIPLEXED if the event is off the counters, and REPROGRAMMED if the page changed
 * meanwhile. The protocol is in linux/perf_event.h. Only this thread's CPU writes to the page.
 */
static inline uint32_t read_page(const volatile struct perf_event_mmap_page *page, uint64_t *count)
{
	uint32_t lock = page->lock, index = page->index - 1, flags = 0;

	*count = page->offset;
	if (__builtin_expect(index < UPMU_PERF_INDEXES, 1))
		*count = upmu_wrap_perf_count((int64_t)*count, upmu_raw_perf(index),
					      page->pmc_width);
	else
		flags = UPMU_F_MULTIPLEXED;
	barrier();
	return page->lock == lock ? flags : UPMU_F_REPROGRAMMED;
}

/* The same where the thread may move to a core on which that counter would fault. */
static uint32_t read_page_restartably(const struct upmu *u,
				      const volatile struct perf_event_mmap_page *page,
				      uint64_t *count)
{
	uint32_t lock = page->lock, index = page->index - 1, flags = 0;
	uint64_t raw;

	*count = page->offset;
	if (index < UPMU_PERF_INDEXES && upmu_raw_if(u->owner.rseq, &page->lock, lock, index, &raw))
		*count = upmu_wrap_perf_count((int64_t)*count, raw, page->pmc_width);
	else
		flags = UPMU_F_MULTIPLEXED;
	barrier();
	return page->lock == lock ? flags : UPMU_F_REPROGRAMMED;
}

/* Their difference grows only while the group is off the counters. */
static void read_page_times(const struct upmu_group *group, struct upmu_snapshot *snapshot)
{
	const volatile struct perf_event_mmap_page *page = group->page[group->leader];
	uint32_t lock;

	do {
		lock = page->lock;
		snapshot->perf.enabled = page->time_enabled;
		snapshot->perf.running = page->time_running;
	} while (page->lock != lock);
}

static __attribute__((noinline)) uint32_t read_pages_restartably(const struct upmu_group *group,
								 uint64_t *count)
{
	uint32_t flags = 0;

	upmu_for_each_event(i, group->u->hardware) {
		flags |= read_page_restartably(group->u, group->page[i], &count[i]);
		upmu_fence();
	}
	return flags;
}

/* Returns flags. A retry would be counted, so there is none. */
static inline uint32_t read_pages(const struct upmu_group *group, struct upmu_snapshot *snapshot)
{
	uint32_t flags = 0;

	upmu_fence();
	if (group->restartable)
		return read_pages_restartably(group, snapshot->count);
	upmu_for_each_event(i, group->u->hardware) {
		flags |= read_page(group->page[i], &snapshot->count[i]);
		upmu_fence();
	}
	return flags;
}

/* The CPU matters only where cores differ. */
static inline void note_end(const struct upmu_group *group, struct upmu_snapshot *stop)
{
	stop->ticks = upmu_ticks();
	if (group->cpus)
		stop->cpu = upmu_owner_cpu(&group->u->owner);
}

static bool mmap_begin(const struct upmu_group *group, struct upmu_snapshot *start)
{
	start->ticks = upmu_ticks();
	read_page_times(group, start);
	start->flags = read_pages(group, start);
	return !(start->flags & UPMU_F_REPROGRAMMED);
}

static void mmap_end(const struct upmu_group *group, struct upmu_snapshot *stop)
{
	stop->flags = read_pages(group, stop);
	read_page_times(group, stop);
	note_end(group, stop);
}

/* A member whose descriptor the program closed has left the group, and the later values move up. */
static inline bool read_whole_group(const struct upmu_group *group, struct upmu_snapshot *snapshot)
{
	return upmu_perf_owns(group, group->leader) && upmu_perf_read_group(group, snapshot) &&
	       (!group->grouped || snapshot->perf.nr == group->members);
}

static bool syscall_begin(const struct upmu_group *group, struct upmu_snapshot *start)
{
	start->ticks = upmu_ticks();
	if (!read_whole_group(group, start))
		start->flags = UPMU_F_NOT_COUNTING;
	return true;
}

static void syscall_end(const struct upmu_group *group, struct upmu_snapshot *stop)
{
	if (!read_whole_group(group, stop))
		stop->flags = UPMU_F_NOT_COUNTING;
	note_end(group, stop);
}

static uint32_t mmap_settle(const struct upmu_group *group, const struct upmu_snapshot *start,
			    const struct upmu_snapshot *stop, uint64_t *value)
{
	upmu_for_each_event(i, group->u->hardware)
		value[i] = stop->count[i] - start->count[i];
	return upmu_flags_perf(start, stop, group->cpus);
}

static uint32_t syscall_settle(const struct upmu_group *group, const struct upmu_snapshot *start,
			       const struct upmu_snapshot *stop, uint64_t *value)
{
	int member = 0;

	if (stop->flags)
		return stop->flags;
	upmu_for_each_event(i, group->u->hardware) {
		value[i] = stop->perf.value[member] - start->perf.value[member];
		member++;
	}
	return upmu_flags_perf(start, stop, group->cpus);
}

/* A child has no pages, and another thread's counters are not where the page says. */
static uint64_t mmap_read_one(const struct upmu *u, int i)
{
	const volatile struct perf_event_mmap_page *page;
	uint64_t count;

	if (!upmu_owner_is_caller(&u->owner))
		return UPMU_INVALID;
	page = u->groups->page[i];
	while (read_page(page, &count) == UPMU_F_REPROGRAMMED)
		;
	return count;
}

/* The read tier adds up the groups: each counts while the thread is on its type of core. */
static uint64_t mmap_read(const struct upmu *u, int i)
{
	uint64_t total = 0, count;

	if (!upmu_owner_is_caller(&u->owner))
		return UPMU_INVALID;
	for (const struct upmu_group *group = u->groups; group; group = group->next) {
		if (!group->usable)
			continue;
		while (read_page_restartably(u, group->page[i], &count) == UPMU_F_REPROGRAMMED)
			;
		total += count;
	}
	return total;
}

static inline bool read_event(const struct upmu_group *group, int i, uint64_t *count)
{
	struct upmu_snapshot snapshot;

	if (!upmu_perf_owns(group, i))
		return false;
	if (i != group->leader)
		return syscall(SYS_read, group->fd[i], count, sizeof(*count)) > 0;
	if (!upmu_perf_read_group(group, &snapshot))
		return false;
	*count = snapshot.perf.value[0];
	return true;
}

static uint64_t syscall_read(const struct upmu *u, int i)
{
	uint64_t total = 0, count;

	for (const struct upmu_group *group = u->groups; group; group = group->next) {
		if (!group->usable)
			continue;
		if (!read_event(group, i, &count)) {
			/* Or upmu_delta() of two such reads would be 0. */
			group->u->head.mask[i] = 0;
			return UPMU_INVALID;
		}
		total += count;
	}
	return total;
}

static void perf_adopt(struct upmu *u, const struct upmu_group *group)
{
	upmu_reader *mapped = group->restartable ? mmap_read : mmap_read_one;

	upmu_for_each_event(i, u->hardware) {
		u->head.read[i] = group->page[i] ? mapped : syscall_read;
		u->head.mask[i] = UINT64_MAX;
	}
}

const struct upmu_source_ops upmu_perf_mmap_source = {
	.id = UPMU_SOURCE_PERF_MMAP,
	.open = upmu_perf_open_groups,
	.close = upmu_perf_close_groups,
	.select = upmu_perf_select,
	.begin = mmap_begin,
	.end = mmap_end,
	.settle = mmap_settle,
	.adopt = perf_adopt,
};

const struct upmu_source_ops upmu_perf_read_source = {
	.id = UPMU_SOURCE_PERF_READ,
	.open = upmu_perf_open_groups,
	.close = upmu_perf_close_groups,
	.select = upmu_perf_select,
	.begin = syscall_begin,
	.end = syscall_end,
	.settle = syscall_settle,
	.adopt = perf_adopt,
};
