// SPDX-License-Identifier: MIT
/* Opening perf's groups. perf_read.c reads them. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/error.h"
#include "perf.h"

#define ARM_CONFIG1_USER_READ 0x2
#define HYBRID_TYPE_SHIFT 32
/* Long enough for a group that shares the counters with others to get a turn. */
#define TURN_NS 30000000

static int explain_refusal(int error, const struct perf_event_attr *attr, const char *name)
{
	bool hardware = attr->type != PERF_TYPE_SOFTWARE;

	switch (error) {
	case EACCES:
	case EPERM:
		return upmu_fail(
			error,
			"perf may not count %s for this user; set the sysctl kernel.perf_event_paranoid to %d or get CAP_PERFMON (a container must also allow perf_event_open)%s",
			name, attr->exclude_kernel ? 2 : 1,
			hardware ? ", or have root run `upmu enable`" : "");
	case ENOSYS:
		return upmu_fail(
			error,
			"perf_event_open is missing or filtered out, so %s cannot be counted; use a kernel or a sandbox that has it",
			name);
	case ENOENT:
	case ENODEV:
	case EINVAL:
	case EOPNOTSUPP:
		if (hardware && !upmu_topology()->type[0].name[0])
			return upmu_fail(
				ENODEV,
				"this machine has no PMU to count %s; if it is a virtual machine, turn on its virtual PMU",
				name);
		return upmu_fail(ENOENT,
				 "this machine cannot count %s; `upmu list` shows what it can",
				 name);
	default:
		return upmu_fail(error, "perf cannot open %s: %s; `upmu doctor` may say why", name,
				 strerror(error));
	}
}

int upmu_perf_open(struct perf_event_attr *attr, int leader, const char *name)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = (int)syscall(SYS_perf_event_open, attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? explain_refusal(errno, attr, name) : fd;
}

int upmu_perf_map(int fd, size_t pages, const volatile struct perf_event_mmap_page **page)
{
	void *at = mmap(NULL, pages * getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	if (at == MAP_FAILED)
		return upmu_fail(
			errno,
			"cannot map perf's page: %s; raise kernel.perf_event_mlock_kb or `ulimit -l`",
			strerror(errno));
	*page = at;
	return 0;
}

void upmu_perf_unmap(const struct upmu *u, const volatile struct perf_event_mmap_page *page,
		     size_t pages)
{
	/* A child does not inherit the pages, and may have something else there by now. */
	if (page && !upmu_owner_forked(&u->owner))
		munmap((void *)page, pages * getpagesize());
}

/* An id in what read() gives would come too late: by then the program's data is gone. */
bool upmu_perf_owns(const struct upmu_group *group, int i)
{
	uint64_t id = 0;

	return !ioctl(group->fd[i], PERF_EVENT_IOC_ID, &id) && id == group->id[i];
}

bool upmu_perf_read_group(const struct upmu_group *group, struct upmu_snapshot *snapshot)
{
	/* read() runs more instructions once the program has a second thread. */
	if (syscall(SYS_read, group->fd[group->leader], &snapshot->perf, sizeof(snapshot->perf)) <=
	    0)
		return false;
	/* A lone event's count comes where a group's size would. */
	if (!group->grouped)
		snapshot->perf.value[0] = snapshot->perf.nr;
	return true;
}

static int open_event(const struct upmu_group *group, int i, int leader)
{
	const struct upmu_event *event = &group->u->events.event[i];
	const struct upmu_encoding *on = &event->on[group->type];
	struct perf_event_attr attr = {
		.type = on->type,
		.config = on->config,
		.config1 = on->config1,
		.config2 = on->config2,
		.exclude_user = !(event->filter & UPMU_FILTER_USER),
		.exclude_kernel = !(event->filter & UPMU_FILTER_KERNEL),
		.exclude_hv = !(event->filter & UPMU_FILTER_KERNEL),
	};
	int fd;

	if (leader < 0)
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
				   (group->grouped ? PERF_FORMAT_GROUP : 0);
	if (group->cpus && on->type == PERF_TYPE_RAW)
		attr.type = upmu_topology()->type[group->type].perf_type;
	else if (group->cpus)
		attr.config |= (uint64_t)upmu_topology()->type[group->type].perf_type
			       << HYBRID_TYPE_SHIFT;
#ifdef __x86_64__
	fd = upmu_perf_open(&attr, leader, event->name);
#else
	/* Apple's driver takes no event that would count in guests. */
	attr.exclude_guest = 1;
	attr.config1 |= upmu_perf_is_mapped(group->u) ? ARM_CONFIG1_USER_READ : 0;
	fd = upmu_perf_open(&attr, leader, event->name);
	if (fd == -ENOENT && attr.config != on->config) {
		/* Before Linux 6.6 a generic event goes to one PMU; regions on others are flagged. */
		attr.config = on->config;
		fd = upmu_perf_open(&attr, leader, event->name);
	}
#endif
	return fd;
}

/* This also makes perf write the pages' offsets afresh, which a read() can leave out of step. */
static void restart_group(const struct upmu_group *group)
{
	ioctl(group->fd[group->leader], PERF_EVENT_IOC_DISABLE, 0);
	ioctl(group->fd[group->leader], PERF_EVENT_IOC_ENABLE, 0);
}

static bool on_own_type(const struct upmu_group *group)
{
	return !group->cpus || upmu_cpus_has(group->cpus, upmu_owner_cpu(&group->u->owner));
}

/* perf takes a group that can never run, as when the NMI watchdog has one of the counters. */
static bool gets_a_turn(const struct upmu_group *group)
{
	uint64_t give_up = upmu_thread_cpu_ns() + TURN_NS;
	struct upmu_snapshot first, now;

	restart_group(group);
	if (!upmu_perf_read_group(group, &first))
		return false;
	do {
		/* Where it cannot run in any case, assume the best: regions are checked. */
		if (!on_own_type(group) || group->u->held_in_part)
			return true;
		if (upmu_perf_read_group(group, &now) && now.perf.running != first.perf.running)
			return true;
	} while (upmu_thread_cpu_ns() < give_up);
	return false;
}

static int add_event(struct upmu_group *group, int i)
{
	const struct upmu_event *event = &group->u->events.event[i];
	int fd;

	if (!event->on[group->type].known)
		return upmu_fail(ENOENT,
				 "this core has no event %s; `upmu list` shows those that it has",
				 event->name);
	fd = open_event(group, i, group->opened ? group->fd[group->leader] : -1);
	group->fd[i] = fd;
	if (!group->opened)
		group->leader = i;
	if (fd >= 0 && gets_a_turn(group)) {
		ioctl(fd, PERF_EVENT_IOC_ID, &group->id[i]);
		group->opened |= 1U << i;
		return 0;
	}
	/* perf refuses a full group just as it does a bad event. */
	if (fd < 0 && group->opened)
		fd = open_event(group, i, -1);
	if (fd < 0)
		return fd;
	close(fd);
	if (!group->opened)
		return upmu_fail(
			EBUSY,
			"perf gets no counter for %s, since something else holds this core's PMU; `upmu status` shows whether upmu does",
			event->name);
	return upmu_fail(
		ENOSPC,
		"no counter is left for %s; name fewer hardware events, or count them in several passes",
		event->name);
}

static bool pages_allow_reads(const struct upmu_group *group)
{
	uint64_t give_up = upmu_thread_cpu_ns() + TURN_NS;
	const volatile struct perf_event_mmap_page *page = NULL;
	struct upmu_snapshot snapshot;

	upmu_for_each_event(i, group->u->hardware) {
		page = group->page[i];
		if (!page->cap_user_rdpmc)
			return false;
	}
	/* On arm64 only the index shows whether kernel.perf_user_access is set. */
	while (page && !page->index && on_own_type(group)) {
		/* It ran all the time, and so should have had one. */
		if (upmu_perf_read_group(group, &snapshot) && !page->index &&
		    snapshot.perf.running == snapshot.perf.enabled)
			return false;
		if (upmu_thread_cpu_ns() > give_up)
			return false;
	}
	return true;
}

static void close_descriptors(struct upmu_group *group)
{
	/* The leader goes last, or perf would make a group of each member. */
	for (int i = UPMU_MAX_EVENTS - 1; i >= 0; i--)
		if (group->opened >> i & 1 && upmu_perf_owns(group, i))
			close(group->fd[i]);
	group->opened = 0;
}

static int map_pages(struct upmu_group *group)
{
	upmu_for_each_event(i, group->u->hardware) {
		int error = upmu_perf_map(group->fd[i], 1, &group->page[i]);

		if (error)
			return error;
	}
	restart_group(group);
	if (pages_allow_reads(group)) {
		/* The mappings keep the events alive. */
		close_descriptors(group);
		return 0;
	}
#ifdef __x86_64__
#define CURE "write 1 to rdpmc in the PMU's folder under /sys/bus/event_source/devices"
#else
#define CURE "set the sysctl kernel.perf_user_access to 1 (Linux 5.17 and later)"
#endif
	return upmu_fail(EOPNOTSUPP, "perf does not let programs read counters themselves; " CURE);
}

static void close_group(struct upmu_group *group)
{
	for (int i = UPMU_MAX_EVENTS - 1; i >= 0; i--)
		upmu_perf_unmap(group->u, group->page[i], 1);
	memset(group->page, 0, sizeof(group->page));
	close_descriptors(group);
	group->usable = false;
}

void upmu_perf_close_groups(struct upmu *u)
{
	for (struct upmu_group *group = u->groups; group; group = group->next)
		close_group(group);
}

/* The first group settles which events the handle counts. Another is usable if it has them all. */
static int open_group(struct upmu *u, int type, uint32_t wanted)
{
	bool first = !u->groups;
	struct upmu_group *group = upmu_handle_add_group(u);

	if (!group)
		return -ENOMEM;
	group->type = type;
	group->cpus = upmu_topology()->count > 1 ? &upmu_topology()->type[type].cpus : NULL;
	group->grouped = wanted & (wanted - 1);
	upmu_for_each_event(i, wanted) {
		int error = add_event(group, i);

		if (!error) {
			u->hardware |= 1U << i;
		} else if (first) {
			upmu_handle_miss(u, 1U << i, error);
			/* The open will fail, and each further event could take TURN_NS. */
			if (!(u->options.flags & UPMU_ALLOW_MISSING))
				break;
		} else {
			close_group(group);
			return 0;
		}
	}
	group->members = __builtin_popcount(group->opened);
	group->usable = u->hardware;
	if (!group->usable)
		return 0;
	if (upmu_perf_is_mapped(u))
		return map_pages(group);
	/* A member that found no room has taken the group off the counters. */
	restart_group(group);
	return 0;
}

int upmu_perf_open_groups(struct upmu *u, uint32_t wanted)
{
	int first = upmu_topology_type_of(upmu_topology(), upmu_owner_cpu(&u->owner));
	int error = open_group(u, first, wanted);

	for (int type = 0; type < upmu_topology()->count && u->hardware && !error; type++)
		if (type != first)
			error = open_group(u, type, u->hardware);
	return error;
}

struct upmu_group *upmu_perf_select(struct upmu *u)
{
	for (struct upmu_group *group = u->groups; group; group = group->next)
		if (group->usable && on_own_type(group))
			return group;
	return &u->idle;
}
