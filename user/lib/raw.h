/* SPDX-License-Identifier: MIT */
#ifndef UPMU_LIB_RAW_H
#define UPMU_LIB_RAW_H

#include <upmu.h>

typedef uint64_t upmu_reader(const struct upmu *u, int i);

/* What upmu_read() calls for the counter with this index. */
upmu_reader *upmu_raw_reader(uint32_t index);
uint64_t upmu_read_missing(const struct upmu *u, int i);

#endif
