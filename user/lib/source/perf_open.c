// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "lib/error.h"
#include "lib/known.h"
#include "perf_open.h"

#ifdef __x86_64__
#define ALLOW_USER_READS "write 1 to rdpmc in the PMU's folder under /sys/bus/event_source/devices"
#else
#define ALLOW_USER_READS \
	"set the sysctl kernel.perf_user_access to 1 (Linux 5.17 and later, but not on Apple's cores)"
#endif

static bool pages_allow_reads(const struct upmu_group *group)
{
	uint64_t give_up = upmu_thread_cpu_ns() + UPMU_PERF_TURN_NS;
	const volatile struct perf_event_mmap_page *page = NULL;
	struct upmu_snapshot snapshot;

	upmu_for_each_event(i, group->u->hardware) {
		page = group->page[i];
		if (!page->cap_user_rdpmc)
			return false;
	}
	/* On arm64 only the index shows whether kernel.perf_user_access is set. */
	while (page && !page->index && upmu_perf_on_own_type(group)) {
		/* It ran all the time, and so should have had one. */
		if (upmu_perf_read_group(group, &snapshot) && !page->index &&
		    snapshot.perf.running == snapshot.perf.enabled)
			return false;
		if (upmu_thread_cpu_ns() > give_up)
			return false;
	}
	return true;
}

static int map_pages(struct upmu_group *group)
{
	const struct upmu *u = group->u;

	if (group->cpus && !u->owner.rseq)
		return upmu_fail(
			EOPNOTSUPP,
			"this thread cannot register rseq, so a read could fault as it moves to another type of core; allow rseq, or use the perf-read source");
	upmu_for_each_event(i, u->hardware) {
		const struct upmu_event *event = &u->events.event[i];
		int error;

		/* Its page names the whole register, which perf clears whenever it reads it. */
		if (upmu_perf_is_metric(&event->on[group->type]))
			return upmu_fail(EOPNOTSUPP,
					 "only a system call can read %s; use the perf-read source",
					 event->name);
		error = upmu_perf_map(group->fd[i], 1, &group->page[i]);
		if (error)
			return error;
	}
	upmu_perf_restart(group);
	if (!pages_allow_reads(group))
		return upmu_fail(
			EOPNOTSUPP,
			"perf does not let programs read counters themselves; " ALLOW_USER_READS);
	/* The mappings keep the events alive. */
	upmu_perf_close_descriptors(group);
	return 0;
}

static void close_group(struct upmu_group *group)
{
	for (int i = UPMU_MAX_EVENTS - 1; i >= 0; i--)
		upmu_perf_unmap(group->u, group->page[i], 1);
	memset(group->page, 0, sizeof(group->page));
	upmu_perf_close_descriptors(group);
	group->usable = false;
}

void upmu_perf_close_groups(struct upmu *u)
{
	for (struct upmu_group *group = u->groups; group; group = group->next)
		close_group(group);
}

/*
 * Runs the known loop, and returns those of the group's events that it does not show to count; none
 * if the group cannot be kept on the counters for so long. least[i] is upmu_known_least().
 */
static uint32_t unproven_events(const struct upmu_group *group, const uint64_t *least)
{
	uint64_t give_up = upmu_thread_cpu_ns() + UPMU_PERF_TURN_NS, enabled, running;
	struct upmu_snapshot before = { 0 }, after = { 0 };
	uint32_t unproven = 0;
	int member = 0;

	if (!group->opened)
		return 0;
	upmu_perf_restart(group);
	for (;;) {
		upmu_perf_read_group(group, &before);
		upmu_known_loop(UPMU_KNOWN_ROUNDS);
		upmu_perf_read_group(group, &after);
		enabled = after.perf.enabled - before.perf.enabled;
		running = after.perf.running - before.perf.running;
		if (running && running == enabled)
			break;
		if (!upmu_perf_on_own_type(group) || group->u->held_in_part ||
		    upmu_thread_cpu_ns() > give_up)
			return 0;
	}
	upmu_for_each_event(i, group->opened) {
		/* An unknown event has had since it was opened to show some life. */
		uint64_t since = least[i] ? before.perf.value[member] : 0;

		if (!upmu_known_proves(least[i], after.perf.value[member++] - since))
			unproven |= 1U << i;
	}
	return unproven;
}

/* The same for a group of known events, which takes as many counters as these of group's do. */
static uint32_t try_stand_ins(const struct upmu_group *group, uint32_t events)
{
	struct upmu_group trial = {
		.u = group->u, .type = group->type, .cpus = group->cpus, .grouped = true
	};
	uint64_t least[UPMU_MAX_EVENTS] = { 0 };
	uint32_t dead;

	upmu_perf_disable(group);
	upmu_for_each_event(i, events) {
		struct upmu_event event = group->u->events.event[i];

		event.filter = UPMU_FILTER_USER;
		if (!upmu_known_least(&event, group->type))
			event.on[group->type] = upmu_known_stand_in;
		least[i] = upmu_known_least(&event, group->type);
		/* One that does not fit goes unjudged. */
		upmu_perf_add(&trial, (int)i, &event);
	}
	dead = unproven_events(&trial, least);
	upmu_perf_close_descriptors(&trial);
	return dead;
}

/*
 * The events that have no working counter. A hypervisor may back fewer than it offers, so all are
 * tried at once. An event that may rightly count nothing, such as cache-misses, needs a stand-in.
 */
static uint32_t dead_events(const struct upmu_group *group)
{
	uint64_t least[UPMU_MAX_EVENTS] = { 0 };
	uint32_t counters = 0, known = 0, unproven;

	upmu_for_each_event(i, group->opened) {
		const struct upmu_event *event = &group->u->events.event[i];

		least[i] = upmu_known_least(event, group->type);
		if (least[i])
			known |= 1U << i;
		if (!upmu_perf_is_metric(&event->on[group->type]))
			counters |= 1U << i;
	}
	unproven = unproven_events(group, least) & counters;
	if (unproven & known)
		return unproven & known;
	return unproven ? try_stand_ins(group, counters) : 0;
}

/* Adds what it can of wanted, and marks the rest as missing. Unless tolerant, it stops at the first. */
static void fill_group(struct upmu_group *group, uint32_t wanted, bool tolerant)
{
	struct upmu *u = group->u;
	uint32_t dead;

	do {
		upmu_perf_close_descriptors(group);
		upmu_for_each_event(i, wanted & ~u->missing) {
			int error = upmu_perf_add(group, (int)i, &u->events.event[i]);

			if (error)
				upmu_handle_miss(u, 1U << i, error);
			/* Each further event could take a whole turn. */
			if (error && !tolerant)
				return;
		}
		/* perf moves events between counters, so none may stay that would lack one. */
		dead = dead_events(group);
		upmu_handle_miss_dead(u, dead);
	} while (dead && tolerant);
}

static struct upmu_group *new_group(struct upmu *u, int type, uint32_t wanted)
{
	struct upmu_group *group = upmu_handle_add_group(u);

	if (!group)
		return NULL;
	group->type = type;
	group->cpus = upmu_topology()->count > 1 ? &upmu_topology()->type[type].cpus : NULL;
	group->grouped = wanted & (wanted - 1);
	group->restartable = group->cpus;
	return group;
}

static int start_group(struct upmu_group *group)
{
	group->members = __builtin_popcount(group->opened);
	group->usable = true;
	if (upmu_perf_is_mapped(group->u))
		return map_pages(group);
	/* A member that found no room, or a trial, has taken the group off the counters. */
	upmu_perf_restart(group);
	return 0;
}

/* Whether this type's group counts enough of wanted to settle what the handle counts. */
static bool open_first_group(struct upmu_group *group, uint32_t wanted)
{
	struct upmu *u = group->u;
	bool tolerant = u->options.flags & UPMU_ALLOW_MISSING;

	u->missing &= ~wanted;
	fill_group(group, wanted, tolerant);
	if (group->opened && (tolerant || !(u->missing & wanted))) {
		u->hardware = group->opened;
		return true;
	}
	close_group(group);
	return false;
}

/* Where a type of core lacks one of the handle's events, its regions are flagged. */
static int open_other_group(struct upmu *u, int type)
{
	struct upmu_group *group = new_group(u, type, u->hardware);

	if (!group)
		return -ENOMEM;
	upmu_for_each_event(i, u->hardware) {
		if (upmu_perf_add(group, (int)i, &u->events.event[i])) {
			close_group(group);
			return 0;
		}
	}
	return start_group(group);
}

int upmu_perf_reopen_group(struct upmu_group *group)
{
	if (!group->members)
		return 0;
	upmu_for_each_event(i, group->u->hardware) {
		int error = upmu_perf_add(group, (int)i, &group->u->events.event[i]);

		if (error)
			return error;
	}
	return start_group(group);
}

/* Another type's group is taken on trust, so it is no answer to counters that are held or dead. */
static bool may_count_elsewhere(const struct upmu *u, uint32_t wanted)
{
	upmu_for_each_event(i, u->missing & wanted)
		if (u->error[i] != -ENOENT && u->error[i] != -ENOSPC)
			return false;
	return true;
}

int upmu_perf_open_groups(struct upmu *u, uint32_t wanted)
{
	const struct upmu_topology *topology = upmu_topology();
	int own = upmu_topology_type_of(topology, upmu_owner_cpu(&u->owner));
	int first = own, error;
	struct upmu_cpus allowed;

	/* Where the thread happens to be must not decide whether the handle opens. */
	upmu_cpus_allowed(&allowed);
	for (int n = 0; n < topology->count && !u->hardware; n++) {
		struct upmu_group *group;

		first = (own + n) % topology->count;
		if (n && !upmu_cpus_common(&topology->type[first].cpus, &allowed))
			continue;
		group = new_group(u, first, wanted);
		if (!group)
			return -ENOMEM;
		if (!open_first_group(group, wanted) && !may_count_elsewhere(u, wanted))
			break;
	}
	if (!u->hardware)
		return 0;
	error = start_group(u->groups);
	for (int type = 0; type < topology->count && !error; type++)
		if (type != first)
			error = open_other_group(u, type);
	return error;
}

struct upmu_group *upmu_perf_select(struct upmu *u)
{
	for (struct upmu_group *group = u->groups; group; group = group->next)
		if (group->usable && upmu_perf_on_own_type(group))
			return group;
	return &u->idle;
}
