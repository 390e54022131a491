/* SPDX-License-Identifier: MIT */
/* The perf-mmap and perf-read sources. */
#ifndef UPMU_LIB_SOURCE_PERF_READ_H
#define UPMU_LIB_SOURCE_PERF_READ_H

#include "lib/handle.h"

extern const struct upmu_source_ops upmu_perf_mmap_source, upmu_perf_read_source;

#endif
