// SPDX-License-Identifier: MIT
/* The handle's data, and the questions that it answers. open.c makes and frees it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "handle.h"
#include "macros.h"

void upmu_handle_miss(struct upmu *u, uint32_t events, int error)
{
	u->missing |= events;
	upmu_for_each_event(i, events) {
		free(u->why[i]);
		u->why[i] = strdup(upmu_error());
		u->error[i] = error;
	}
}

void upmu_handle_miss_dead(struct upmu *u, uint32_t events)
{
	upmu_for_each_event(i, events) {
		upmu_fail(
			ENODEV,
			"the counter for %s does not move, or cannot be shown to; if this is a virtual machine, turn on its virtual PMU, or name fewer events, since its host may be short of counters",
			u->events.event[i].name);
		upmu_handle_miss(u, 1U << i, -ENODEV);
		u->head.mask[i] = 0;
	}
}

struct upmu_group *upmu_handle_add_group(struct upmu *u)
{
	struct upmu_group *group = calloc(1, sizeof(*group));

	if (!group) {
		upmu_fail(ENOMEM, UPMU_NO_MEMORY);
		return NULL;
	}
	group->u = u;
	group->next = u->groups;
	u->groups = group;
	return group;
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

int upmu_event_count(const struct upmu *u)
{
	return u->events.count;
}

const char *upmu_event_name(const struct upmu *u, int i)
{
	return upmu_handle_has(u, i) ? u->events.event[i].name : NULL;
}

const char *upmu_event_filter(const struct upmu *u, int i)
{
	return upmu_handle_has(u, i) ? upmu_filter_name(u->events.event[i].filter) : NULL;
}

const char *upmu_event_missing(const struct upmu *u, int i)
{
	if (!upmu_handle_has(u, i))
		return "the handle has no event of that number; count from 0 in the order named";
	if (!(u->missing >> i & 1))
		return NULL;
	return u->why[i] ? u->why[i] : UPMU_NO_MEMORY;
}

int upmu_event_index(const struct upmu *u, int i)
{
	if (!upmu_handle_has(u, i))
		return upmu_fail(EINVAL, "%s", upmu_event_missing(u, i));
	if (u->index[i] == UINT32_MAX)
		return upmu_fail(ENOENT, "%s has no fixed hardware index here; use upmu_read()",
				 u->events.event[i].name);
	return (int)u->index[i];
}

uint64_t upmu_overhead(const struct upmu *u, int i)
{
	if (!upmu_handle_has(u, i) || u->missing >> i & 1)
		return UPMU_INVALID;
	return u->group->overhead[i];
}
