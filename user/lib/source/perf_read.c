// SPDX-License-Identifier: MIT
/* The perf-mmap and perf-read sources. */
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/macros.h"
#include "perf.h"
#include "lib/flags.h"
#include "lib/wrap.h"

enum page_read {
	PAGE_COUNTING,
	PAGE_STOPPED,
	PAGE_CHANGED,
};

/* The protocol is in linux/perf_event.h. Only this thread's CPU writes to the page. */
static inline enum page_read read_page(const volatile struct perf_event_mmap_page *page,
				       uint64_t *count)
{
	uint32_t lock = page->lock, index = page->index - 1;
	bool counting = index < UPMU_PERF_INDEXES;

	*count = page->offset;
	if (__builtin_expect(counting, 1))
		*count = upmu_wrap_perf_count((int64_t)*count, upmu_raw_perf(index),
					      page->pmc_width);
	barrier();
	if (page->lock != lock)
		return PAGE_CHANGED;
	return counting ? PAGE_COUNTING : PAGE_STOPPED;
}

/* Their difference grows only while the group is off the counters. */
static void read_page_times(const struct upmu_plan *plan, struct upmu_point *point)
{
	const volatile struct perf_event_mmap_page *page =
		plan->page[__builtin_ctz(plan->u->hardware)];
	uint32_t lock;

	do {
		lock = page->lock;
		point->group.enabled = page->time_enabled;
		point->group.running = page->time_running;
	} while (page->lock != lock);
}

/* Returns flags. A retry would be counted, so there is none. */
static inline uint32_t read_pages(const struct upmu_plan *plan, struct upmu_point *point)
{
	static const uint32_t flag[] = {
		[PAGE_STOPPED] = UPMU_F_MULTIPLEXED,
		[PAGE_CHANGED] = UPMU_F_REPROGRAMMED,
	};
	uint32_t flags = 0;

	upmu_fence();
	upmu_for_each_event(i, plan->u->hardware) {
		flags |= flag[read_page(plan->page[i], &point->count[i])];
		upmu_fence();
	}
	return flags;
}

static bool mmap_begin(const struct upmu_plan *plan, struct upmu_point *start)
{
	read_page_times(plan, start);
	start->flags = read_pages(plan, start);
	return !(start->flags & UPMU_F_REPROGRAMMED);
}

static void mmap_end(const struct upmu_plan *plan, struct upmu_point *stop)
{
	stop->flags = read_pages(plan, stop);
	read_page_times(plan, stop);
	stop->cpu = upmu_owner_cpu(&plan->u->owner);
}

static bool syscall_begin(const struct upmu_plan *plan, struct upmu_point *start)
{
	if (!upmu_perf_read_group(plan, start))
		start->flags = UPMU_F_NOT_COUNTING;
	return true;
}

static void syscall_end(const struct upmu_plan *plan, struct upmu_point *stop)
{
	if (!upmu_perf_read_group(plan, stop))
		stop->flags = UPMU_F_NOT_COUNTING;
	stop->cpu = upmu_owner_cpu(&plan->u->owner);
}

static uint32_t settle(const struct upmu_plan *plan, const struct upmu_point *start,
		       const struct upmu_point *stop, uint64_t *value)
{
	bool mapped = plan->u->source == &upmu_perf_mmap_source;
	int member = 0;

	if (stop->flags & UPMU_F_NOT_COUNTING)
		return stop->flags;
	upmu_for_each_event(i, plan->u->hardware) {
		value[i] = mapped ? stop->count[i] - start->count[i] :
				    stop->group.value[member] - start->group.value[member];
		member++;
	}
	return upmu_verdict_perf(start, stop, plan->cpus);
}

static inline uint64_t page_count(const volatile struct perf_event_mmap_page *page)
{
	uint64_t count;

	while (read_page(page, &count) == PAGE_CHANGED)
		;
	return count;
}

/* A child has no pages, and another thread's counters are not where the page says. */
static uint64_t mmap_read_one(const struct upmu *u, int i)
{
	return upmu_owner_is_caller(&u->owner) ? page_count(u->plans->page[i]) : UPMU_INVALID;
}

/* The read tier adds up the groups: each counts while the thread is on its type of core. */
static uint64_t mmap_read(const struct upmu *u, int i)
{
	uint64_t total = 0;

	if (!upmu_owner_is_caller(&u->owner))
		return UPMU_INVALID;
	for (const struct upmu_plan *plan = u->plans; plan; plan = plan->next)
		if (plan->usable)
			total += page_count(plan->page[i]);
	return total;
}

static uint64_t syscall_read(const struct upmu *u, int i)
{
	struct upmu_point point;
	uint64_t total = 0;

	for (const struct upmu_plan *plan = u->plans; plan; plan = plan->next) {
		if (!plan->usable)
			continue;
		if (plan->fd[i] == plan->leader ?
			    !upmu_perf_read_group(plan, &point) :
			    syscall(SYS_read, plan->fd[i], point.group.value, sizeof(total)) <= 0)
			return UPMU_INVALID;
		total += point.group.value[0];
	}
	return total;
}

static void adopt(struct upmu *u, const struct upmu_plan *plan)
{
	upmu_reader *mapped = u->plans->next ? mmap_read : mmap_read_one;

	upmu_for_each_event(i, u->hardware) {
		u->head.read[i] = plan->page[i] ? mapped : syscall_read;
		u->head.mask[i] = UINT64_MAX;
	}
}

static int mmap_open(struct upmu *u, uint32_t wanted)
{
	return upmu_perf_open_groups(u, wanted, true);
}

static int syscall_open(struct upmu *u, uint32_t wanted)
{
	return upmu_perf_open_groups(u, wanted, false);
}

const struct upmu_source_ops upmu_perf_mmap_source = {
	.id = UPMU_SOURCE_PERF_MMAP,
	.open = mmap_open,
	.close = upmu_perf_close_groups,
	.select = upmu_perf_select,
	.begin = mmap_begin,
	.end = mmap_end,
	.settle = settle,
	.adopt = adopt,
};

const struct upmu_source_ops upmu_perf_read_source = {
	.id = UPMU_SOURCE_PERF_READ,
	.open = syscall_open,
	.close = upmu_perf_close_groups,
	.select = upmu_perf_select,
	.begin = syscall_begin,
	.end = syscall_end,
	.settle = settle,
	.adopt = adopt,
};
