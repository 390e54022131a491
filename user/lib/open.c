// SPDX-License-Identifier: MIT
/* Making and freeing a handle, and the choice of its source. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "error.h"
#include "region.h"
#include "source/module.h"
#include "source/perf_read.h"
#include "source/software.h"

#define KNOWN_FLAGS (UPMU_ALLOW_MISSING | UPMU_LEASE | UPMU_NO_SYSCALLS | UPMU_STOP_WATCHDOG)
#define MAX_OPTIONS_SIZE 4096

static int clock_open(struct upmu *u, uint32_t wanted)
{
	upmu_fail(EOPNOTSUPP, "the clock source counts no hardware event; ask for another source");
	upmu_handle_miss(u, wanted, -EOPNOTSUPP);
	return 0;
}

static const struct upmu_source_ops clock_source = { .id = UPMU_SOURCE_CLOCK, .open = clock_open };

/* A newer program's options are longer, which does no harm as long as it sets nothing new. */
static int copy_options(struct upmu_options *to, const struct upmu_options *from)
{
	bool newer;

	if (from->size < sizeof(*to) || from->size > MAX_OPTIONS_SIZE)
		return upmu_fail(EINVAL,
				 "the options' size is %zu; set it to sizeof(struct upmu_options)",
				 from->size);
	*to = *from;
	newer = to->reserved || to->flags & ~KNOWN_FLAGS || to->source > UPMU_SOURCE_CLOCK ||
		to->scope > UPMU_SCOPE_CORE;
	for (size_t at = sizeof(*to); at < from->size; at++)
		newer |= ((const char *)from)[at] != 0;
	if (newer)
		return upmu_fail(
			EINVAL,
			"the options hold a value that libupmu %s does not know; set unused fields to 0, or upgrade the library",
			upmu_version());
	return 0;
}

static void drop_source(struct upmu *u)
{
	if (u->source->close)
		u->source->close(u);
	while (u->groups) {
		struct upmu_group *group = u->groups;

		u->groups = group->next;
		free(group);
	}
	u->source = &clock_source;
	u->scope = UPMU_SCOPE_THREAD;
	u->hardware = 0;
	u->group = &u->idle;
	u->head.start = upmu_region_start;
	for (int i = 0; i < UPMU_MAX_EVENTS; i++) {
		u->head.read[i] = upmu_read_missing;
		u->head.mask[i] = 0;
		u->head.index[i] = UINT32_MAX;
		u->index[i] = UINT32_MAX;
	}
}

/* A handle with no source yet, which upmu_close() frees. */
static int new_handle(struct upmu **handle, const char *events, const struct upmu_options *options)
{
	struct upmu *u = calloc(1, sizeof(*u));
	int error;

	if (!u) {
		upmu_fail(ENOMEM, UPMU_NO_MEMORY);
		return -ENOMEM;
	}
	error = options ? copy_options(&u->options, options) : 0;
	if (!error)
		error = upmu_events_parse(&u->events, events ? events : "cycles,instructions");
	if (!error)
		error = upmu_owner_claim(&u->owner);
	if (error) {
		free(u);
		return error;
	}
	u->idle.u = u;
	u->device = -1;
	u->source = &clock_source;
	drop_source(u);
	*handle = u;
	return 0;
}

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
		drop_source(u);
	return error;
}

/* Such an event may yet be counted with fewer others. */
static bool lacks_a_counter(int error)
{
	return error == -ENOSPC || error == -ENODEV;
}

static int try_perf(struct upmu *u, uint32_t wanted)
{
	bool present;
	int error = try_source(u, &upmu_perf_mmap_source, wanted, &present);

	/* Both sources have the same counters. */
	if (error && !lacks_a_counter(error) && !(u->options.flags & UPMU_NO_SYSCALLS))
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
		[UPMU_SOURCE_CLOCK] = &clock_source,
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

static int open_events(struct upmu *u)
{
	int error = choose_source(u, hardware_events(u));

	if (error)
		return error;
	upmu_software_open(u);
	upmu_region_prepare(u);
	upmu_handle_miss_dead(u, u->group->dead);
	return u->options.flags & UPMU_ALLOW_MISSING ? 0 : first_miss(u, UINT32_MAX);
}

int upmu_open(struct upmu **handle, const char *events, const struct upmu_options *options)
{
	struct upmu *u = NULL;
	int state, error;

	if (!handle)
		return upmu_fail(EINVAL, "upmu_open() was given NULL; pass the handle's address");
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	error = new_handle(&u, events, options);
	if (!error)
		error = open_events(u);
	if (error)
		upmu_close(u);
	*handle = error ? NULL : u;
	pthread_setcancelstate(state, NULL);
	return error;
}

/* Each pass is what the source takes of the events that found no room in an earlier one. */
static int plan_passes(struct upmu *u, int *pass)
{
	int passes = 0;

	for (int i = 0; i < UPMU_MAX_EVENTS; i++)
		pass[i] = -1;
	u->options.flags |= UPMU_ALLOW_MISSING;
	for (uint32_t left = hardware_events(u); left; passes++) {
		int error = choose_source(u, left);

		if (error || !u->hardware)
			return error ? error : passes;
		upmu_for_each_event(i, u->hardware)
			pass[i] = passes;
		left &= ~u->hardware;
		upmu_for_each_event(i, left)
			if (!lacks_a_counter(u->error[i]))
				left &= ~(1U << i);
		drop_source(u);
	}
	return passes;
}

int upmu_plan_passes(const char *events, const struct upmu_options *options, int *pass)
{
	struct upmu *u = NULL;
	int state, result;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	result = new_handle(&u, events, options);
	if (!result)
		result = plan_passes(u, pass);
	upmu_close(u);
	pthread_setcancelstate(state, NULL);
	return result;
}

void upmu_close(struct upmu *u)
{
	int state;

	if (!u)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	drop_source(u);
	upmu_software_close(u);
	upmu_owner_release(&u->owner);
	for (int i = 0; i < UPMU_MAX_EVENTS; i++)
		free(u->why[i]);
	free(u);
	pthread_setcancelstate(state, NULL);
}

const char *upmu_event_unit(const struct upmu *u, int i)
{
	return upmu_handle_has(u, i) ? upmu_software_unit(&u->events.event[i]) : NULL;
}
