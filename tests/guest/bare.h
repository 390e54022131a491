/* SPDX-License-Identifier: MIT */
/* Counter reads as a program makes them that knows nothing of upmu. */
#ifndef UPMU_TESTS_BARE_H
#define UPMU_TESTS_BARE_H

#include <err.h>
#include <sched.h>
#include <stdint.h>

#include "loop.h"

#define SHORTEST_LOOP 4

#ifdef __x86_64__
#define BARE_EXCLUDE_GUEST 0

static inline uint64_t bare_read(uint32_t index)
{
	uint32_t low, high;

	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(index) : "memory");
	return (uint64_t)high << 32 | low;
}
#else
#define BARE_EXCLUDE_GUEST 1 /* Apple's driver takes no other event */

#define READ_CASE(index, name)                                                 \
	case index:                                                            \
		__asm__ __volatile__("mrs %0, " name : "=r"(value)::"memory"); \
		return value

static inline uint64_t bare_read(uint32_t index)
{
	uint64_t value;

	switch (index) {
		READ_CASE(0, "pmevcntr0_el0");
		READ_CASE(1, "pmevcntr1_el0");
		READ_CASE(2, "pmevcntr2_el0");
		READ_CASE(3, "pmevcntr3_el0");
		READ_CASE(4, "pmevcntr4_el0");
		READ_CASE(5, "pmevcntr5_el0");
		READ_CASE(31, "pmccntr_el0");
		READ_CASE(0x100, "s3_2_c15_c0_0");
		READ_CASE(0x101, "s3_2_c15_c1_0");
		READ_CASE(0x102, "s3_2_c15_c2_0");
		READ_CASE(0x103, "s3_2_c15_c3_0");
		READ_CASE(0x104, "s3_2_c15_c4_0");
		READ_CASE(0x105, "s3_2_c15_c5_0");
		READ_CASE(0x106, "s3_2_c15_c6_0");
		READ_CASE(0x107, "s3_2_c15_c7_0");
		READ_CASE(0x108, "s3_2_c15_c9_0");
	default:
		errx(2, "the emulated CPUs have no counter %u", index);
	}
}
#endif

/* Modulo 2^32, the narrowest counter's range. */
static __attribute__((noinline)) uint32_t bare_time_loop(uint32_t index, uint64_t instructions)
{
	volatile uint64_t n = instructions;
	uint64_t before = bare_read(index);

	LOOP(n);
	return bare_read(index) - before;
}

/* What this many instructions add to the counter. The first call takes the page faults. */
static inline uint32_t bare_count(uint32_t index, uint64_t instructions)
{
	uint32_t overhead;

	bare_time_loop(index, SHORTEST_LOOP);
	overhead = bare_time_loop(index, SHORTEST_LOOP);
	return bare_time_loop(index, SHORTEST_LOOP + instructions) - overhead;
}

static inline int bare_pin(pid_t thread, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(thread, sizeof(set), &set);
}

#endif
