/* SPDX-License-Identifier: MIT */
/* The arithmetic of counters that wrap. Nothing here reads one. */
#ifndef UPMU_LIB_WRAP_H
#define UPMU_LIB_WRAP_H

#include <stdbool.h>
#include <stdint.h>

/*
 * No event is taken to happen more often, per second: 24 in each cycle at 5.7 GHz. A raw event may
 * add a queue's occupancy in each cycle, so it is allowed 96.
 */
#define UPMU_MAX_RAW_RATE 0x1p39
#define UPMU_MAX_EVENT_RATE 0x1p37
#define UPMU_MAX_CYCLE_RATE 0x1p33
/* Fewer events than this pass between a wrap and the interrupt that records it. */
#define UPMU_MAX_INTERRUPT_LAG (1U << 20)

/* A bare read, and what the status page said of that counter just before. */
struct upmu_wrap_reading {
	uint64_t raw;
	uint64_t base;
	uint64_t age; /* ticks since base was taken */
};

static inline uint64_t upmu_wrap_mask(unsigned int width)
{
	return width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
}

/* perf starts a counter below zero, and keeps an offset to add to its sign-extended value. */
static inline uint64_t upmu_wrap_perf_count(int64_t offset, uint64_t raw, unsigned int width)
{
	unsigned int shift = (64 - width) & 63;

	return (uint64_t)offset + (uint64_t)((int64_t)(raw << shift) >> shift);
}

/* A count with the library's own cost taken off; noise must not make it wrap. */
static inline uint64_t upmu_wrap_less(uint64_t count, uint64_t overhead)
{
	return count > overhead ? count - overhead : 0;
}

/* Fewer ticks than this are too few for a counter to come all the way round. */
uint64_t upmu_wrap_ticks(unsigned int width, double event_rate, double tick_rate);
/* Whether base may lack a wrap whose interrupt has yet to arrive. lap is upmu_wrap_ticks(). */
bool upmu_wrap_in_doubt(const struct upmu_wrap_reading *reading, uint64_t mask, uint64_t lap);
/*
 * The count from start to a bare read, stop, given a reading that was taken soon after stop and is
 * known to be right. False if the number of wraps cannot be told.
 */
bool upmu_wrap_total(const struct upmu_wrap_reading *start, uint64_t stop,
		     const struct upmu_wrap_reading *after, uint64_t mask, uint64_t lap,
		     uint64_t *total);

#endif
