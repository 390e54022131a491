// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/error.h"
#include "lib/macros.h"
#include "perf.h"
#include "software.h"

/* perf's page, and the smallest ring. */
#define RING_PAGES 2

static bool is_cpu_time(const struct upmu_event *event)
{
	return event->kind == UPMU_EVENT_SOFTWARE &&
	       (event->on[0].config == PERF_COUNT_SW_CPU_CLOCK ||
		event->on[0].config == PERF_COUNT_SW_TASK_CLOCK);
}

const char *upmu_software_unit(const struct upmu_event *event)
{
	if (event->kind == UPMU_EVENT_TICKS)
		return "ticks";
	return is_cpu_time(event) ? "ns" : "";
}

/* UPMU_INVALID if getrusage() does not count the event. */
static uint64_t usage_count(const struct rusage *usage, const struct upmu_event *event)
{
	switch (event->on[0].config) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return usage->ru_minflt + usage->ru_majflt;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return usage->ru_minflt;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return usage->ru_majflt;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return usage->ru_nvcsw + usage->ru_nivcsw;
	default:
		return UPMU_INVALID;
	}
}

static void take_usage(const struct upmu *u, uint32_t events, uint64_t *count)
{
	struct rusage usage;
	bool failed;

	if (!events)
		return;
	failed = getrusage(RUSAGE_THREAD, &usage);
	upmu_for_each_event(i, events)
		count[i] = failed ? UPMU_INVALID : usage_count(&usage, &u->events.event[i]);
}

static inline void set_counts(uint32_t events, uint64_t now, uint64_t *count)
{
	upmu_for_each_event(i, events)
		count[i] = now;
}

static uint64_t read_ticks(const struct upmu *u UNUSED, int i UNUSED)
{
	return upmu_ticks();
}

static uint64_t read_cpu_time(const struct upmu *u UNUSED, int i UNUSED)
{
	return upmu_thread_cpu_ns();
}

static uint64_t read_usage(const struct upmu *u, int i)
{
	uint64_t count[UPMU_MAX_EVENTS];

	count[i] = UPMU_INVALID;
	take_usage(u, 1U << i, count);
	return count[i];
}

/* Each occurrence leaves a bare header in the ring, so the ring's head counts them. */
static uint64_t read_perf(const struct upmu *u, int i)
{
	if (upmu_owner_forked(&u->owner))
		return UPMU_INVALID;
	return u->software.ring[i]->data_head / sizeof(struct perf_event_header);
}

void upmu_software_begin(const struct upmu *u, uint64_t *count)
{
	upmu_for_each_event(i, u->software.perf)
		count[i] = read_perf(u, i);
	take_usage(u, u->software.usage, count);
	if (u->software.cpu_time)
		set_counts(u->software.cpu_time, upmu_thread_cpu_ns(), count);
	if (u->software.ticks)
		set_counts(u->software.ticks, upmu_ticks_ordered(), count);
}

void upmu_software_end(const struct upmu *u, uint64_t *count)
{
	if (u->software.ticks)
		set_counts(u->software.ticks, upmu_ticks_ordered(), count);
	if (u->software.cpu_time)
		set_counts(u->software.cpu_time, upmu_thread_cpu_ns(), count);
	take_usage(u, u->software.usage, count);
	upmu_for_each_event(i, u->software.perf)
		count[i] = read_perf(u, i);
}

bool upmu_software_is_user(const struct upmu_event *event)
{
	return event->on[0].config == PERF_COUNT_SW_EMULATION_FAULTS ||
	       event->on[0].config == PERF_COUNT_SW_ALIGNMENT_FAULTS;
}

/* A ring that is mapped read-only never fills, and keeps the event alive with no descriptor. */
static int open_perf(struct upmu *u, int i)
{
	const struct upmu_event *event = &u->events.event[i];
	bool user = upmu_software_is_user(event);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = event->on[0].config,
		.sample_period = 1,
		.exclude_kernel = user,
		.exclude_hv = user,
	};
	int fd, error;

	if (u->options.source == UPMU_SOURCE_CLOCK)
		return upmu_fail(EOPNOTSUPP,
				 "the clock source cannot count %s; ask for another source",
				 event->name);
	fd = upmu_perf_open(&attr, -1, event->name);
	if (fd < 0)
		return fd;
	error = upmu_perf_map(fd, RING_PAGES, &u->software.ring[i]);
	close(fd);
	return error;
}

static int open_event(struct upmu *u, int i)
{
	static const struct rusage none;
	const struct upmu_event *event = &u->events.event[i];

	if (event->kind == UPMU_EVENT_TICKS) {
		u->software.ticks |= 1U << i;
		u->head.read[i] = read_ticks;
	} else if (u->options.flags & UPMU_NO_SYSCALLS) {
		return upmu_fail(
			EOPNOTSUPP,
			"%s is a software event, and only ticks is sure to take no system call; drop the event or UPMU_NO_SYSCALLS",
			event->name);
	} else if (is_cpu_time(event)) {
		u->software.cpu_time |= 1U << i;
		u->head.read[i] = read_cpu_time;
	} else if (usage_count(&none, event) != UPMU_INVALID) {
		u->software.usage |= 1U << i;
		u->head.read[i] = read_usage;
	} else {
		int error = open_perf(u, i);

		if (error)
			return error;
		u->software.perf |= 1U << i;
		u->head.read[i] = read_perf;
	}
	u->software.all |= 1U << i;
	u->head.mask[i] = UINT64_MAX;
	return 0;
}

void upmu_software_open(struct upmu *u)
{
	for (int i = 0; i < u->events.count; i++) {
		int error = u->events.event[i].kind == UPMU_EVENT_HARDWARE ? 0 : open_event(u, i);

		if (error)
			upmu_handle_miss(u, 1U << i, error);
	}
}

int upmu_software_reopen(struct upmu *u, uint32_t events)
{
	upmu_for_each_event(i, events) {
		int error = open_event(u, (int)i);

		if (error)
			return error;
	}
	return 0;
}

void upmu_software_close(struct upmu *u)
{
	upmu_for_each_event(i, u->software.perf)
		upmu_perf_unmap(u, u->software.ring[i], RING_PAGES);
}
