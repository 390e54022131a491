/* SPDX-License-Identifier: MIT */
/* The raw and read tiers. Neither checks anything. */
#ifndef UPMU_READ_H
#define UPMU_READ_H

#include <stdint.h>

#include <upmu/api.h>

#ifdef __cplusplus
extern "C" {
#endif

struct upmu;

UPMU_API uint64_t upmu_raw(uint32_t index);
UPMU_API uint64_t upmu_read(const struct upmu *u, int i);
UPMU_API uint64_t upmu_read_ordered(const struct upmu *u, int i);
UPMU_API uint64_t upmu_delta(const struct upmu *u, int i, uint64_t before, uint64_t after);

#ifdef __cplusplus
}
#endif

#endif
