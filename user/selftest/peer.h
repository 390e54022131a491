/* SPDX-License-Identifier: MIT */
/* perf_event, used as a program without upmu would use it. */
#ifndef UPMU_SELFTEST_PEER_H
#define UPMU_SELFTEST_PEER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <upmu.h>
#include <upmu_uapi.h>

#include "lib/macros.h"

#ifdef __x86_64__
#define PEER_USER_READ 0
#else
#define PEER_USER_READ 0x2 /* in config1 */
#endif

/* This thread's cycles. Naming the CPU makes perf pick its PMU. Returns a descriptor, or -1. */
static inline int peer_open(int cpu, bool mapped)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.config1 = mapped ? PEER_USER_READ : 0,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static inline uint64_t peer_read(int fd)
{
	uint64_t count = 0;

	return read(fd, &count, sizeof(count)) < 0 ? 0 : count;
}

/* The least that perf's page allows. */
static inline uint64_t peer_read_page(const volatile struct perf_event_mmap_page *page)
{
	uint32_t sequence, index;
	uint64_t count;

	do {
		sequence = page->lock;
		barrier();
		index = page->index;
		count = page->offset;
		if (index) {
			unsigned int shift = 64 - page->pmc_width;
			uint64_t raw;

			/* A constant spares arm64 the call that chooses an MRS. */
			if (PEER_USER_READ && index == UPMU_INDEX_ARM_CYCLES + 1)
				raw = upmu_raw(UPMU_INDEX_ARM_CYCLES);
			else
				raw = upmu_raw(index - 1);
			count += (int64_t)(raw << shift) >> shift;
		}
		barrier();
	} while (page->lock != sequence);
	return count;
}

#endif
