/* SPDX-License-Identifier: MIT */
#ifndef UPMU_LIB_RAW_H
#define UPMU_LIB_RAW_H

#include <linux/rseq.h>
#include <stdbool.h>

#include <upmu.h>
#include <upmu_uapi.h>

typedef uint64_t upmu_reader(const struct upmu *u, int i);

uint64_t upmu_read_missing(const struct upmu *u, int i);

/*
 * Reads a counter if *word is as expected, and returns whether it was. The thread cannot move between
 * the test and the read. rseq is the caller's own area.
 */
bool upmu_raw_if(volatile struct rseq *rseq, const volatile uint32_t *word, uint32_t expected,
		 uint32_t index, uint64_t *value);

/* upmu_raw() for the counters that perf may name: those below UPMU_PERF_INDEXES. */
#ifdef __x86_64__
#define UPMU_PERF_INDEXES UINT32_MAX
#define upmu_raw_perf(index) upmu_raw(index)
#define upmu_raw_reader(index) upmu_read_missing /* upmu_read() has the RDPMC inline */
#else
#define UPMU_PERF_INDEXES (UPMU_INDEX_ARM_CYCLES + 1)
#define upmu_raw_perf(index) upmu_raw_readers[index](NULL, 0)
/* What upmu_read() calls for the counter with this index. */
upmu_reader *upmu_raw_reader(uint32_t index);
/* By index, with NULL in the gaps. Every index costs the same: perf moves events between counters. */
extern upmu_reader *const upmu_raw_readers[] __attribute__((visibility("hidden")));
#endif

#endif
