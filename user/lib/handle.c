// SPDX-License-Identifier: MIT
/* Making and freeing a handle, and the questions that it answers. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "handle.h"
#include "macros.h"
#include "region.h"
#include "lib/source/software.h"

#define KNOWN_FLAGS (UPMU_ALLOW_MISSING | UPMU_LEASE | UPMU_NO_SYSCALLS | UPMU_STOP_WATCHDOG)
#define MAX_OPTIONS_SIZE 4096
#define NO_MEMORY "there is no memory for a handle; free some"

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

static void init_group(struct upmu *u, struct upmu_group *group)
{
	group->u = u;
	group->start = upmu_region_start;
	group->leader = -1;
	for (int i = 0; i < UPMU_MAX_EVENTS; i++)
		group->fd[i] = -1;
}

int upmu_handle_new(struct upmu **handle, const char *events, const struct upmu_options *options)
{
	struct upmu *u = calloc(1, sizeof(*u));
	int error;

	if (!u)
		return upmu_fail(ENOMEM, NO_MEMORY);
	error = options ? copy_options(&u->options, options) : 0;
	if (!error)
		error = upmu_events_parse(&u->events, events ? events : "cycles,instructions");
	if (error >= 0)
		error = upmu_owner_claim(&u->owner);
	if (error < 0) {
		free(u);
		return error;
	}
	init_group(u, &u->idle);
	u->device = -1;
	u->source = &upmu_clock_source;
	upmu_handle_drop_source(u);
	*handle = u;
	return 0;
}

void upmu_handle_miss(struct upmu *u, uint32_t events, int error)
{
	u->missing |= events;
	upmu_for_each_event(i, events) {
		free(u->why[i]);
		u->why[i] = strdup(upmu_error());
		u->error[i] = error;
	}
}

int upmu_handle_lacks(const struct upmu *u, int i, int type)
{
	if (u->events.event[i].on[type].known)
		return 0;
	return upmu_fail(ENOENT, "this core has no event %s; `upmu list` shows those that it has",
			 u->events.event[i].name);
}

struct upmu_group *upmu_handle_add_group(struct upmu *u)
{
	struct upmu_group *group = calloc(1, sizeof(*group));

	if (!group) {
		upmu_fail(ENOMEM, NO_MEMORY);
		return NULL;
	}
	init_group(u, group);
	group->next = u->groups;
	u->groups = group;
	return group;
}

void upmu_handle_drop_source(struct upmu *u)
{
	u->source->close(u);
	while (u->groups) {
		struct upmu_group *group = u->groups;

		u->groups = group->next;
		free(group);
	}
	u->source = &upmu_clock_source;
	u->scope = UPMU_SCOPE_THREAD;
	u->hardware = 0;
	u->group = &u->idle;
	u->head.start = upmu_region_start;
	for (int i = 0; i < UPMU_MAX_EVENTS; i++) {
		u->head.read[i] = upmu_read_missing;
		u->head.mask[i] = 0;
		u->head.index[i] = UINT32_MAX;
	}
}

void upmu_close(struct upmu *u)
{
	int state;

	if (!u)
		return;
	state = upmu_owner_defer_cancel();
	upmu_handle_drop_source(u);
	upmu_software_close(u);
	upmu_owner_release(&u->owner);
	for (int i = 0; i < UPMU_MAX_EVENTS; i++)
		free(u->why[i]);
	free(u);
	pthread_setcancelstate(state, NULL);
}

enum upmu_source upmu_source(const struct upmu *u)
{
	if (u->source->id == UPMU_SOURCE_CLOCK && u->software.perf)
		return UPMU_SOURCE_PERF_READ;
	return u->source->id;
}

enum upmu_scope upmu_scope(const struct upmu *u)
{
	return u->scope;
}

const char *upmu_source_name(enum upmu_source source)
{
	static const char *const names[] = { "any", "module", "perf-mmap", "perf-read", "clock" };

	return (unsigned int)source <= UPMU_SOURCE_CLOCK ? names[source] : NULL;
}

const char *upmu_scope_name(enum upmu_scope scope)
{
	static const char *const names[] = { "any", "thread", "core" };

	return (unsigned int)scope <= UPMU_SCOPE_CORE ? names[scope] : NULL;
}

const char *upmu_flag_name(uint32_t flag)
{
	static const char *const names[] = { "missing",	     "preempted",    "migrated",
					     "not-counting", "reprogrammed", "multiplexed",
					     "wrong-thread", "core-type",    "wrapped" };

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++)
		if (flag == 1U << bit)
			return names[bit];
	return NULL;
}

static bool has_event(const struct upmu *u, int i)
{
	return i >= 0 && i < u->events.count;
}

int upmu_event_count(const struct upmu *u)
{
	return u->events.count;
}

const char *upmu_event_name(const struct upmu *u, int i)
{
	return has_event(u, i) ? u->events.event[i].name : NULL;
}

const char *upmu_event_filter(const struct upmu *u, int i)
{
	return has_event(u, i) ? upmu_filter_name(u->events.event[i].filter) : NULL;
}

const char *upmu_event_unit(const struct upmu *u, int i)
{
	return has_event(u, i) ? upmu_software_unit(&u->events.event[i]) : NULL;
}

const char *upmu_event_missing(const struct upmu *u, int i)
{
	if (!has_event(u, i))
		return "the handle has no event of that number; count from 0 in the order named";
	if (!(u->missing >> i & 1))
		return NULL;
	return u->why[i] ? u->why[i] : NO_MEMORY;
}

int upmu_event_index(const struct upmu *u, int i)
{
	if (!has_event(u, i))
		return upmu_fail(EINVAL, "%s", upmu_event_missing(u, i));
	if (u->head.index[i] == UINT32_MAX)
		return upmu_fail(ENOENT, "%s has no fixed hardware index here; use upmu_read()",
				 u->events.event[i].name);
	return (int)u->head.index[i];
}

uint64_t upmu_overhead(const struct upmu *u, int i)
{
	if (!has_event(u, i) || u->missing >> i & 1)
		return UPMU_INVALID;
	return u->group->overhead[i];
}
