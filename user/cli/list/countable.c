// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "countable.h"
#include "lib/event/names.h"
#include "lib/source/software.h"

/* Naming one of the type's CPUs makes perf pick that type's PMU, on every kernel. */
int countable_ask_perf(const struct upmu_event *event, const struct upmu_topology *topology,
		       int type)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = event->on[type].type,
		.config = event->on[type].config,
		.disabled = 1,
		.exclude_kernel =
			event->kind == UPMU_EVENT_HARDWARE || upmu_software_is_user(event),
		.exclude_guest = 1,
	};
	int cpu = topology->count > 1 ? (int)upmu_cpus_first(&topology->type[type].cpus) : -1;
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

bool countable_is_denial(int code)
{
	return code && code != ENOENT && code != EINVAL && code != EOPNOTSUPP;
}

static bool needs_perf(uint64_t software)
{
	return software == PERF_COUNT_SW_CPU_MIGRATIONS || software > PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

enum countable countable_on(const struct upmu_event *event, const struct upmu_topology *topology,
			    int type, countable_probe *probe)
{
	struct upmu_encoding encoding = event->on[type];
	int code;

	if (event->kind == UPMU_EVENT_TICKS)
		return COUNTABLE_YES;
	if (event->kind == UPMU_EVENT_SOFTWARE)
		return needs_perf(encoding.config) && probe(event, topology, type) ? COUNTABLE_NO :
										     COUNTABLE_YES;
	if (!encoding.known || !topology->type[type].name[0])
		return COUNTABLE_NO;
	/* perf accepts any raw event, so the table that the name came from is all there is. */
	if (encoding.type == PERF_TYPE_RAW)
		return COUNTABLE_YES;
	code = probe(event, topology, type);
	if (!countable_is_denial(code))
		return code ? COUNTABLE_NO : COUNTABLE_YES;
	if (encoding.type == PERF_TYPE_HW_CACHE)
		return COUNTABLE_UNKNOWN;
	return upmu_sysfs_make_raw(topology, type, &encoding) ? COUNTABLE_YES : COUNTABLE_NO;
}
