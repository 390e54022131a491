// SPDX-License-Identifier: MIT
/* The choice of a source. */
#include <errno.h>
#include <stdio.h>

#include "error.h"
#include "handle.h"
#include "region.h"
#include "lib/source/software.h"

static uint32_t hardware_events(const struct upmu *u)
{
	uint32_t events = 0;

	for (int i = 0; i < u->events.count; i++)
		if (u->events.event[i].kind == UPMU_EVENT_HARDWARE)
			events |= 1U << i;
	return events;
}

/* Fails as the first of these events did, if any is missing. */
static int first_miss(const struct upmu *u, uint32_t events)
{
	upmu_for_each_event(i, u->missing & events)
		return upmu_fail(-u->error[i], "%s", upmu_event_missing(u, i));
	return 0;
}

static int ruled_out(const struct upmu *u, enum upmu_source source)
{
	if (source != UPMU_SOURCE_MODULE && u->options.scope == UPMU_SCOPE_CORE)
		return upmu_fail(EINVAL,
				 "the %s source has no per-core counts; ask for the module source",
				 upmu_source_name(source));
	if (source == UPMU_SOURCE_PERF_READ && u->options.flags & UPMU_NO_SYSCALLS)
		return upmu_fail(
			EINVAL,
			"the perf-read source needs system calls; drop UPMU_NO_SYSCALLS, or ask for another source");
	return 0;
}

/* *present says whether the source itself was there, whatever became of the events. */
static int try_source(struct upmu *u, const struct upmu_source_ops *source, uint32_t wanted,
		      bool *present)
{
	int error = ruled_out(u, source->id);

	u->missing &= ~wanted;
	if (!error) {
		u->source = source;
		error = source->open(u, wanted);
	}
	*present = !error;
	if (error)
		upmu_handle_miss(u, wanted, error);
	else if (!u->hardware || !(u->options.flags & UPMU_ALLOW_MISSING))
		error = first_miss(u, wanted);
	if (error)
		upmu_handle_drop_source(u);
	return error;
}

static int try_perf(struct upmu *u, uint32_t wanted)
{
	bool present;
	int error = try_source(u, &upmu_perf_mmap_source, wanted, &present);

	/* Both sources have the same counters. */
	if (error && error != -ENOSPC && !(u->options.flags & UPMU_NO_SYSCALLS))
		error = try_source(u, &upmu_perf_read_source, wanted, &present);
	return error;
}

static int try_all(struct upmu *u, uint32_t wanted)
{
	char refusal[UPMU_ERROR_SIZE];
	bool present;
	int error = try_source(u, &upmu_module_source, wanted, &present), perf_error;

	/* perf counts nothing on cores that the module holds. */
	if (!error || u->options.scope == UPMU_SCOPE_CORE || (present && error == -EBUSY))
		return error;
	snprintf(refusal, sizeof(refusal), "%s", upmu_error());
	perf_error = try_perf(u, wanted);
	if (!perf_error || !(u->options.flags & UPMU_LEASE) || (!present && error == -ENOENT))
		return perf_error;
	/* A lease was asked of a module that is there, so its refusal has the better cure. */
	upmu_handle_miss(u, wanted, upmu_fail(-error, "%s", refusal));
	return error;
}

/* Gives u the first source that counts the wanted hardware events. */
static int choose_source(struct upmu *u, uint32_t wanted)
{
	static const struct upmu_source_ops *const sources[] = {
		[UPMU_SOURCE_MODULE] = &upmu_module_source,
		[UPMU_SOURCE_PERF_MMAP] = &upmu_perf_mmap_source,
		[UPMU_SOURCE_PERF_READ] = &upmu_perf_read_source,
		[UPMU_SOURCE_CLOCK] = &upmu_clock_source,
	};
	bool tolerant = u->options.flags & UPMU_ALLOW_MISSING;
	int error;

	if (!wanted)
		return 0;
	if (u->options.source != UPMU_SOURCE_ANY) {
		bool present;

		error = try_source(u, sources[u->options.source], wanted, &present);
		tolerant &= present;
	} else {
		error = try_all(u, wanted);
		tolerant &= u->options.scope != UPMU_SCOPE_CORE;
	}
	return tolerant ? 0 : error;
}

static void miss_dead_events(struct upmu *u)
{
	upmu_for_each_event(i, u->group->dead) {
		int error = upmu_fail(
			ENODEV,
			"the counter for %s does not move; if this is a virtual machine, turn on its virtual PMU",
			u->events.event[i].name);

		upmu_handle_miss(u, 1U << i, error);
		u->head.mask[i] = 0;
	}
}

static int open_handle(struct upmu **handle, const char *events, const struct upmu_options *options)
{
	struct upmu *u;
	int error;

	if (!handle)
		return upmu_fail(EINVAL, "upmu_open() was given NULL; pass the handle's address");
	*handle = NULL;
	error = upmu_handle_new(&u, events, options);
	if (error)
		return error;
	error = choose_source(u, hardware_events(u));
	if (!error) {
		upmu_software_open(u);
		upmu_region_prepare(u);
		miss_dead_events(u);
		if (!(u->options.flags & UPMU_ALLOW_MISSING))
			error = first_miss(u, UINT32_MAX);
	}
	if (error) {
		upmu_close(u);
		return error;
	}
	*handle = u;
	return 0;
}

/* Each pass is what the source takes of the events that found no room in an earlier one. */
static int plan_passes(const char *events, const struct upmu_options *options, int *pass)
{
	struct upmu *u;
	int passes = 0, error = upmu_handle_new(&u, events, options);
	uint32_t left;

	if (error)
		return error;
	for (int i = 0; i < UPMU_MAX_EVENTS; i++)
		pass[i] = -1;
	u->options.flags |= UPMU_ALLOW_MISSING;
	for (left = hardware_events(u); left; passes++) {
		error = choose_source(u, left);
		if (error || !u->hardware)
			break;
		upmu_for_each_event(i, left) {
			if (u->hardware >> i & 1)
				pass[i] = passes;
			if (u->hardware >> i & 1 || u->error[i] != -ENOSPC)
				left &= ~(1U << i);
		}
		upmu_handle_drop_source(u);
	}
	upmu_close(u);
	return error ? error : passes;
}

int upmu_open(struct upmu **handle, const char *events, const struct upmu_options *options)
{
	int state = upmu_owner_defer_cancel(), error = open_handle(handle, events, options);

	pthread_setcancelstate(state, NULL);
	return error;
}

int upmu_plan_passes(const char *events, const struct upmu_options *options, int *pass)
{
	int state = upmu_owner_defer_cancel(), passes = plan_passes(events, options, pass);

	pthread_setcancelstate(state, NULL);
	return passes;
}
