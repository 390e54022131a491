/* SPDX-License-Identifier: MIT */
/* The raw and read tiers. Neither checks anything. */
#ifndef UPMU_READ_H
#define UPMU_READ_H

#include <stdint.h>

#include <upmu/api.h>
#include <upmu/clock.h>

#ifdef __cplusplus
extern "C" {
#endif

#define UPMU_MAX_EVENTS 32
/* The value of an event that could not be counted. */
#define UPMU_INVALID UINT64_MAX

struct upmu;
struct upmu_sample;

/* What the inline functions need of a handle, which begins with it. Not for other use. */
struct upmu_head {
	void (*start)(struct upmu *u, struct upmu_sample *s);
	uint64_t (*read[UPMU_MAX_EVENTS])(const struct upmu *u, int i);
	uint64_t mask[UPMU_MAX_EVENTS]; /* 0 for a missing event */
	uint32_t index[UPMU_MAX_EVENTS]; /* UINT32_MAX where a bare read will not do */
};

#ifdef __cplusplus
#define UPMU_HEAD(u) (reinterpret_cast<const struct upmu_head *>(u))
#else
#define UPMU_HEAD(u) ((const struct upmu_head *)(const void *)(u))
#endif

#ifndef __x86_64__
/* X(index, register) for every counter: Arm's, then Apple's, whose encodings skip C8. */
/* clang-format off */
#define UPMU_PMEVCNTR(X, n) X(n, "pmevcntr" #n "_el0")
#define UPMU_APPLE_PMC(X, n, crm) X(0x10##n, "s3_2_c15_c" #crm "_0")
#define UPMU_REGISTERS(X)                                                       \
	UPMU_PMEVCNTR(X, 0) UPMU_PMEVCNTR(X, 1) UPMU_PMEVCNTR(X, 2)             \
	UPMU_PMEVCNTR(X, 3) UPMU_PMEVCNTR(X, 4) UPMU_PMEVCNTR(X, 5)             \
	UPMU_PMEVCNTR(X, 6) UPMU_PMEVCNTR(X, 7) UPMU_PMEVCNTR(X, 8)             \
	UPMU_PMEVCNTR(X, 9) UPMU_PMEVCNTR(X, 10) UPMU_PMEVCNTR(X, 11)           \
	UPMU_PMEVCNTR(X, 12) UPMU_PMEVCNTR(X, 13) UPMU_PMEVCNTR(X, 14)          \
	UPMU_PMEVCNTR(X, 15) UPMU_PMEVCNTR(X, 16) UPMU_PMEVCNTR(X, 17)          \
	UPMU_PMEVCNTR(X, 18) UPMU_PMEVCNTR(X, 19) UPMU_PMEVCNTR(X, 20)          \
	UPMU_PMEVCNTR(X, 21) UPMU_PMEVCNTR(X, 22) UPMU_PMEVCNTR(X, 23)          \
	UPMU_PMEVCNTR(X, 24) UPMU_PMEVCNTR(X, 25) UPMU_PMEVCNTR(X, 26)          \
	UPMU_PMEVCNTR(X, 27) UPMU_PMEVCNTR(X, 28) UPMU_PMEVCNTR(X, 29)          \
	UPMU_PMEVCNTR(X, 30) X(31, "pmccntr_el0")                               \
	UPMU_APPLE_PMC(X, 0, 0) UPMU_APPLE_PMC(X, 1, 1) UPMU_APPLE_PMC(X, 2, 2) \
	UPMU_APPLE_PMC(X, 3, 3) UPMU_APPLE_PMC(X, 4, 4) UPMU_APPLE_PMC(X, 5, 5) \
	UPMU_APPLE_PMC(X, 6, 6) UPMU_APPLE_PMC(X, 7, 7) UPMU_APPLE_PMC(X, 8, 9) \
	UPMU_APPLE_PMC(X, 9, 10)
/* clang-format on */

#define UPMU_RAW_CASE(n, name)                                       \
	case n:                                                      \
		__asm__ __volatile__("mrs %0, " name : "=r"(value)); \
		return value;
#endif

/* upmu_raw(), out of line. */
UPMU_API uint64_t upmu_raw_call(uint32_t index);

/*
 * The bare RDPMC or MRS; it faults unless the counter may be read. MRS names its register in the
 * instruction, so on arm64 an index that is not a constant costs a call, and one that names no
 * counter gives UPMU_INVALID.
 */
UPMU_INLINE uint64_t upmu_raw(uint32_t index)
{
#ifdef __x86_64__
	uint64_t low, high;

	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return high << 32 | low;
#else
	uint64_t value;

	if (__builtin_constant_p(index)) {
		switch (index) {
			UPMU_REGISTERS(UPMU_RAW_CASE)
		default:
			break;
		}
	}
	return upmu_raw_call(index);
#endif
}

/* Event i, from any source. Only upmu_delta() of two reads has a meaning. */
UPMU_INLINE uint64_t upmu_read(const struct upmu *u, int i)
{
#ifdef __x86_64__
	uint32_t index = UPMU_HEAD(u)->index[i];

	if (__builtin_expect(!(index >> 31), 1))
		return upmu_raw(index);
#endif
	return UPMU_HEAD(u)->read[i](u, i);
}

/* The same, after earlier instructions have finished and before later ones start. */
UPMU_INLINE uint64_t upmu_read_ordered(const struct upmu *u, int i)
{
	uint64_t value;

	upmu_fence();
	value = upmu_read(u, i);
	upmu_fence();
	return value;
}

/* Right across a wrap, for any count that fits the counter. UPMU_INVALID for a missing event. */
UPMU_INLINE uint64_t upmu_delta(const struct upmu *u, int i, uint64_t before, uint64_t after)
{
	uint64_t mask = UPMU_HEAD(u)->mask[i];

	return mask ? (after - before) & mask : UPMU_INVALID;
}

#ifdef __cplusplus
}
#endif

#endif
