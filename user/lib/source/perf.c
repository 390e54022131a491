// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kmod/x86/amd_events.h"
#include "lib/error.h"
#include "lib/event/names.h"
#include "lib/macros.h"
#include "perf.h"

#define ARM_CONFIG1_USER_READ 0x2
#define INTEL_METRICS 0x8000
#define HYBRID_TYPE_SHIFT 32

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
	/* Apple's driver insists, and so does a KVM host that passes its PMU through to guests. */
	attr->exclude_guest = 1;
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

bool upmu_perf_is_metric(const struct upmu_encoding *encoding UNUSED)
{
#ifdef __x86_64__
	return encoding->type == PERF_TYPE_RAW && (encoding->config & 0xf8ff) == INTEL_METRICS;
#else
	return false;
#endif
}

/* On Arm before Linux 6.6, a generic event goes to whichever PMU comes first. */
static bool generic_events_can_name(const struct upmu_core_type *type)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = (uint64_t)type->perf_type << HYBRID_TYPE_SHIFT | PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = upmu_perf_open(&attr, -1, "cycles");

	if (fd >= 0)
		close(fd);
	return fd != -ENOENT;
}

/* Makes attr count on one of several types of core. */
static int direct_to_type(struct perf_event_attr *attr, const struct upmu_event *event, int type)
{
	const struct upmu_core_type *core = &upmu_topology()->type[type];
	struct upmu_encoding raw = event->on[type];

	if (raw.type != PERF_TYPE_RAW && generic_events_can_name(core)) {
		attr->config |= (uint64_t)core->perf_type << HYBRID_TYPE_SHIFT;
		return 0;
	}
	if (!upmu_sysfs_make_raw(upmu_topology(), type, &raw))
		return upmu_fail(
			ENOENT,
			"%s cores have no %s, or this kernel cannot send it to them; name one of their own events from `upmu list`, or use Linux 6.6 or later",
			core->name, event->name);
	attr->type = core->perf_type;
	attr->config = raw.config;
	return 0;
}

static int open_event(const struct upmu_group *group, const struct upmu_event *event, int leader)
{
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
	int error = group->cpus ? direct_to_type(&attr, event, group->type) : 0;

	if (error)
		return error;
	if (leader < 0)
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (leader < 0 && group->grouped)
		attr.read_format |= PERF_FORMAT_GROUP;
#ifdef __aarch64__
	if (upmu_perf_is_mapped(group->u))
		attr.config1 |= ARM_CONFIG1_USER_READ;
#endif
	return upmu_perf_open(&attr, leader, event->name);
}

void upmu_perf_disable(const struct upmu_group *group)
{
	ioctl(group->fd[group->leader], PERF_EVENT_IOC_DISABLE, 0);
}

void upmu_perf_restart(const struct upmu_group *group)
{
	upmu_perf_disable(group);
	ioctl(group->fd[group->leader], PERF_EVENT_IOC_ENABLE, 0);
}

/* perf takes a group that can never run, as when the NMI watchdog has one of the counters. */
static bool gets_a_turn(const struct upmu_group *group)
{
	uint64_t give_up = upmu_thread_cpu_ns() + UPMU_PERF_TURN_NS;
	struct upmu_snapshot first, now;

	upmu_perf_restart(group);
	if (!upmu_perf_read_group(group, &first))
		return false;
	do {
		/* Where it cannot run in any case, assume the best: regions are checked. */
		if (!upmu_perf_on_own_type(group) || group->u->held_in_part)
			return true;
		if (upmu_perf_read_group(group, &now) && now.perf.running != first.perf.running)
			return true;
	} while (upmu_thread_cpu_ns() < give_up);
	return false;
}

int upmu_perf_add(struct upmu_group *group, int i, const struct upmu_event *event)
{
	const struct upmu_encoding *on = &event->on[group->type];
	int fd;

	if (!on->known)
		return upmu_fail(ENOENT,
				 "this core has no event %s; `upmu list` shows those that it has",
				 event->name);
	if (on->type == PERF_TYPE_RAW &&
	    upmu_amd_flaw(upmu_topology()->amd_model, on->config) == UPMU_AMD_UNPAIRED)
		return upmu_fail(
			EOPNOTSUPP,
			"%s needs a merged pair of counters on this core, and perf would give a quarter of its count; choose another event",
			event->name);
	fd = open_event(group, event, group->opened ? group->fd[group->leader] : -1);
	group->fd[i] = fd;
	if (!group->opened)
		group->leader = i;
	if (fd >= 0 && gets_a_turn(group)) {
		ioctl(fd, PERF_EVENT_IOC_ID, &group->id[i]);
		group->opened |= 1U << i;
		return 0;
	}
	if (fd == -ENOENT && upmu_perf_is_metric(on))
		return upmu_fail(
			ENOENT,
			"perf counts %s only as a part of `slots`, on cores that have it; name slots first, and each part once and with the same filter",
			event->name);
	/* perf refuses a full group just as it does a bad event. */
	if (fd < 0 && group->opened)
		fd = open_event(group, event, -1);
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

void upmu_perf_close_descriptors(struct upmu_group *group)
{
	/* The leader goes last, or perf would make a group of each member. */
	for (int i = UPMU_MAX_EVENTS - 1; i >= 0; i--)
		if (group->opened >> i & 1 && upmu_perf_owns(group, i))
			close(group->fd[i]);
	group->opened = 0;
}
