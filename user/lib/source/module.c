// SPDX-License-Identifier: MIT
/* Attaching to the module's counters, and finding the handle's events among them. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/netlink/control.h"
#include "lib/error.h"
#include "fast.h"
#include "module.h"
#include "lib/wrap.h"

/* How often to look again when another thread or program got in between. */
#define ATTACH_TRIES 4
/* The fixed counters that every type of core has. */
#define INTEL_COMMON_FIXED 3

struct layout_list {
	struct upmu_layout *all;
	int count;
};

static int map_page(struct upmu *u, size_t size)
{
	void *page = mmap(NULL, size, PROT_READ, MAP_SHARED, u->device, 0);

	if (page == MAP_FAILED && errno == ENODATA)
		return upmu_fail(
			ENODATA,
			"the upmu module counts nothing for this process; run `upmu enable` as root, or start the program with `upmu run`");
	if (page == MAP_FAILED)
		return upmu_fail(errno, "cannot map " UPMU_DEVICE ": %s; `upmu doctor` may say why",
				 strerror(errno));
	if (u->page)
		munmap((void *)u->page, u->page_size);
	u->page = page;
	u->page_size = size;
	return 0;
}

static int map_status(struct upmu *u)
{
	int error = map_page(u, sizeof(struct upmu_page));

	if (error)
		return error;
	if (!u->page || u->page->magic != UPMU_PAGE_MAGIC)
		return upmu_fail(EPROTO, UPMU_DEVICE " is not upmu's device; reload the module");
	u->nr_slots = u->page->nr_slots;
	return map_page(u, u->page->size);
}

static int open_device(struct upmu *u)
{
	u->device = open(UPMU_DEVICE, O_RDONLY | O_CLOEXEC);
	if (u->device >= 0)
		return 0;
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return upmu_fail(
			ENOENT,
			"there is no " UPMU_DEVICE
			"; load the module with `modprobe upmu` as root, and pass the device to any container");
	return upmu_fail(errno, "cannot open " UPMU_DEVICE ": %s; `upmu doctor` may say why",
			 strerror(errno));
}

static void close_device(struct upmu *u)
{
	if (u->device >= 0)
		close(u->device);
	u->device = -1;
}

static void detach_device(struct upmu *u)
{
	if (u->page)
		munmap((void *)u->page, u->page_size);
	u->page = NULL;
	close_device(u);
}

/* Under the lock, so that no thread attaches to a lease that is about to end. */
void upmu_module_close(struct upmu *u)
{
	upmu_owner_lock();
	detach_device(u);
	upmu_owner_unlock();
}

/* Leaves u->device attached to the new lease, unless this is a dry run. */
static int request_lease(struct upmu *u, uint32_t events, bool dry_run)
{
	struct upmu_events list = { 0 };
	struct upmu_request request = {
		.events = &list,
		.stop_watchdog = u->options.flags & UPMU_STOP_WATCHDOG,
		.dry_run = dry_run,
	};
	int error;

	upmu_for_each_event(i, events)
		list.event[list.count++] = u->events.event[i];
	detach_device(u);
	error = open_device(u);
	return error ? error : upmu_control_lease(&request, u->device);
}

static bool blames_an_event(int error)
{
	return error == -ENOENT || error == -EOPNOTSUPP || error == -ENOSPC || error == -ENODEV;
}

/* Only the module knows what fits, so add the events one by one. */
static int lease_what_fits(struct upmu *u, uint32_t wanted, bool dry_runs)
{
	uint32_t taken = 0;
	int error = 0;

	u->missing &= ~wanted;
	upmu_for_each_event(i, wanted) {
		error = request_lease(u, taken | 1U << i, dry_runs);
		if (!error)
			taken |= 1U << i;
		else if (blames_an_event(error))
			upmu_handle_miss(u, 1U << i, error);
		else
			return error;
	}
	return taken && (error || dry_runs) ? request_lease(u, taken, false) : error;
}

static int take_lease(struct upmu *u, uint32_t wanted)
{
	int error = request_lease(u, wanted, false);

	if (!blames_an_event(error))
		return error;
	if (!(u->options.flags & UPMU_ALLOW_MISSING)) {
		upmu_handle_miss(u, wanted, error);
		return error;
	}
	error = lease_what_fits(u, wanted, true);
	/* An older module has no dry runs, and none shows how many counters a hypervisor backs. */
	return error == -EINVAL || error == -ENODEV ? lease_what_fits(u, wanted, false) : error;
}

static int attach_device(struct upmu *u, uint32_t wanted)
{
	int error = -EBUSY;

	for (int tries = 0; tries < ATTACH_TRIES && error == -EBUSY; tries++) {
		detach_device(u);
		u->missing &= ~wanted;
		error = open_device(u);
		if (!error)
			error = map_status(u);
		if (error != -ENODATA || !(u->options.flags & UPMU_LEASE) ||
		    u->options.scope == UPMU_SCOPE_CORE)
			return error;
		error = take_lease(u, wanted);
		if (!error)
			return map_status(u);
	}
	return error;
}

/* Keeps only the layouts of the page that u has mapped. */
static int get_layouts(const struct upmu *u, struct layout_list *layouts)
{
	int count = upmu_control_layouts(&layouts->all);

	layouts->count = 0;
	for (int n = 0; n < count; n++)
		if (layouts->all[n].lease == u->page->lease)
			layouts->all[layouts->count++] = layouts->all[n];
	return count < 0 ? count : 0;
}

static int type_of_layout(const struct upmu_layout *layout)
{
	return upmu_topology_type_of(upmu_topology(), upmu_cpus_first(&layout->cpus));
}

/* The event's place in the layout, or -1. */
static int find_event(const struct upmu_event *event, const struct upmu_layout *layout)
{
	const struct upmu_encoding *on = &event->on[type_of_layout(layout)];

	if (!on->known || upmu_encoding_needs_register(on))
		return -1;
	for (int place = 0; place < layout->count; place++) {
		const struct upmu_counter_info *counter = &layout->counter[place];

		if (counter->filter == event->filter &&
		    ((counter->type == on->type && counter->config == on->config) ||
		     (on->type == PERF_TYPE_RAW && counter->code == on->config)))
			return place;
	}
	return -1;
}

static uint32_t events_in(const struct upmu *u, uint32_t wanted, const struct upmu_layout *layout)
{
	upmu_for_each_event(i, wanted)
		if (find_event(&u->events.event[i], layout) < 0)
			wanted &= ~(1U << i);
	return wanted;
}

static double max_rate(const struct upmu_counter_info *counter)
{
	bool cycles = counter->type == PERF_TYPE_HARDWARE &&
		      (counter->config == PERF_COUNT_HW_CPU_CYCLES ||
		       counter->config == PERF_COUNT_HW_REF_CPU_CYCLES);

	if (counter->type == PERF_TYPE_RAW)
		return UPMU_MAX_RAW_RATE;
	return cycles ? UPMU_MAX_CYCLE_RATE : UPMU_MAX_EVENT_RATE;
}

/* The fewest general counters that any core has; no limit where all cores are alike. */
static uint32_t common_counters(void)
{
	struct upmu_core_info *cores;
	uint32_t fewest = UINT32_MAX;
	int count;

	if (upmu_topology()->count == 1)
		return fewest;
	count = upmu_control_cores(&cores);
	for (int n = 0; n < count; n++)
		if (cores[n].general)
			fewest = MIN(fewest, cores[n].general);
	free(cores);
	return count < 0 ? 0 : fewest;
}

static bool every_core_has(const struct upmu *u, uint32_t index)
{
#ifdef __x86_64__
	if (index >= UPMU_INDEX_INTEL_FIXED && u->common_counters != UINT32_MAX)
		return index < UPMU_INDEX_INTEL_FIXED + INTEL_COMMON_FIXED;
#else
	if (index >= UPMU_INDEX_ARM_CYCLES)
		return true;
#endif
	return index < u->common_counters;
}

static int add_group(struct upmu *u, const struct upmu_layout *layout)
{
	struct upmu_group *group = upmu_handle_add_group(u);

	if (!group)
		return -ENOMEM;
	group->layout = layout->id;
	group->type = type_of_layout(layout);
	group->slots = u->page->slot;
	group->usable = events_in(u, u->hardware, layout) == u->hardware;
	if (!group->usable)
		return 0;
	upmu_for_each_event(i, u->hardware) {
		int place = find_event(&u->events.event[i], layout);
		const struct upmu_counter_info *counter = &layout->counter[place];

		group->place[i] = place;
		group->index[i] = counter->index;
		group->width[i] = counter->width;
		if (u->owner.rseq && !every_core_has(u, counter->index))
			group->restartable = true;
		group->lap[i] =
			upmu_wrap_ticks(counter->width, max_rate(counter), upmu_tick_rate());
	}
	upmu_fast_offer(group);
	return 0;
}

struct upmu_group *upmu_module_known_group(const struct upmu *u, uint32_t layout)
{
	struct upmu_group *group = u->groups;

	while (group && group->layout != layout)
		group = group->next;
	return group;
}

static int add_groups(struct upmu *u, const struct layout_list *layouts)
{
	for (int n = 0; n < layouts->count; n++)
		if (!upmu_module_known_group(u, layouts->all[n].id) &&
		    add_group(u, &layouts->all[n]))
			return -ENOMEM;
	return 0;
}

struct upmu_group *upmu_module_group(struct upmu *u, uint32_t layout)
{
	struct upmu_group *group = upmu_module_known_group(u, layout);
	struct layout_list layouts;

	if (!group && !u->calibrating && !u->is_copy && !get_layouts(u, &layouts)) {
		add_groups(u, &layouts);
		free(layouts.all);
		group = upmu_module_known_group(u, layout);
	}
	return group ? group : &u->idle;
}

/* The layout with most of the events; of equals, the one of the caller's core. */
static const struct upmu_layout *best_layout(const struct upmu *u, uint32_t wanted,
					     const struct layout_list *layouts,
					     const struct upmu_cpus *allowed)
{
	const struct upmu_layout *best = NULL;
	int best_score = -1;

	for (int n = 0; n < layouts->count; n++) {
		const struct upmu_layout *layout = &layouts->all[n];
		int score = 2 * __builtin_popcount(events_in(u, wanted, layout));

		if (upmu_cpus_has(&layout->cpus, upmu_owner_cpu(&u->owner)))
			score++;
		if (score > best_score && upmu_cpus_common(&layout->cpus, allowed)) {
			best = layout;
			best_score = score;
		}
	}
	return best;
}

static int held_for_others(const struct upmu *u, int i, const struct upmu_layout *layout)
{
	const struct upmu_event *event = &u->events.event[i];
	char names[UPMU_ERROR_SIZE / 2] = "", cpus[64];
	size_t at = 0;

	for (int n = 0; n < layout->count && at < sizeof(names); n++)
		at += snprintf(names + at, sizeof(names) - at, "%s%s:%s", n ? "," : "",
			       layout->counter[n].name,
			       upmu_filter_name(layout->counter[n].filter));
	if (layout->lease)
		return upmu_fail(
			EBUSY,
			"this process's lease counts %s and not %s:%s; name that event to `upmu run -e`, or close the lease's handles first",
			names, event->name, upmu_filter_name(event->filter));
	return upmu_fail(
		EBUSY,
		"the upmu module holds CPUs %s to count %s and not %s:%s; run `upmu disable`, then `upmu enable -e` with the events that you need",
		upmu_cpus_format(&layout->cpus, cpus, sizeof(cpus)), names, event->name,
		upmu_filter_name(event->filter));
}

static int wrong_scope(const struct upmu *u)
{
	if (u->options.scope == UPMU_SCOPE_ANY || u->options.scope == u->scope)
		return 0;
	if (u->scope == UPMU_SCOPE_CORE)
		return upmu_fail(
			EBUSY,
			"the upmu module counts per core now, and per-thread counts were asked for; run `upmu disable` first");
	return upmu_fail(
		EBUSY,
		"this process has a lease, which counts per thread, and per-core counts were asked for; use `upmu enable` instead");
}

static int choose_events(struct upmu *u, uint32_t wanted, const struct layout_list *layouts)
{
	bool optional = u->options.source == UPMU_SOURCE_ANY && u->options.scope != UPMU_SCOPE_CORE;
	const struct upmu_layout *best;
	struct upmu_cpus allowed;
	int held = 0, error;

	/* A caller that insists on the module may mean to move to its cores. */
	memset(&allowed, 0xff, sizeof(allowed));
	if (optional)
		upmu_cpus_allowed(&allowed);
	best = best_layout(u, wanted, layouts, &allowed);
	if (!best)
		return upmu_fail(
			ENODATA,
			"the upmu module counts on none of this thread's CPUs; `upmu status` shows where it does");
	error = wrong_scope(u);
	if (error)
		upmu_handle_miss(u, wanted, error);
	else
		u->hardware = events_in(u, wanted & ~u->missing, best);
	upmu_for_each_event(i, wanted & ~u->hardware & ~u->missing)
		upmu_handle_miss(u, 1U << i, held_for_others(u, i, best));

	for (int n = 0; n < layouts->count; n++)
		held += upmu_cpus_common(&layouts->all[n].cpus, &allowed);
	u->held_in_part = optional && held < upmu_cpus_count(&allowed);
	/* perf still has the other cores, and may count everything there. */
	if (u->held_in_part && u->hardware != wanted &&
	    !(u->hardware && u->options.flags & UPMU_ALLOW_MISSING))
		return -EBUSY;
	return add_groups(u, layouts);
}

int upmu_module_open(struct upmu *u, uint32_t wanted)
{
	struct layout_list layouts;
	int error;

#ifndef __x86_64__
	/* Only x86 has getcpu() in its vDSO. */
	if (!u->owner.rseq && u->options.flags & UPMU_NO_SYSCALLS)
		return upmu_fail(
			EOPNOTSUPP,
			"this thread cannot register rseq, so finding its CPU takes a system call; allow rseq, or drop UPMU_NO_SYSCALLS");
#endif
	upmu_owner_lock();
	error = attach_device(u, wanted);
	/* The mapping keeps the file open, and a program cannot close that by mistake. */
	close_device(u);
	upmu_owner_unlock();
	/* If each event is missing, the module is there and has refused them. */
	if (error || !u->page)
		return (u->missing & wanted) == wanted ? 0 : error;
	error = get_layouts(u, &layouts);
	if (error)
		return error;
	u->common_counters = common_counters();
	u->scope = u->page->lease ? UPMU_SCOPE_THREAD : UPMU_SCOPE_CORE;
	error = choose_events(u, wanted, &layouts);
	free(layouts.all);
	return error;
}
