// SPDX-License-Identifier: MIT
/* Benchmarks of as many instructions as their name ends in. */
#include <stdlib.h>
#include <unistd.h>

#include <upmu/bench.h>

#define NOPS(count) __asm__ __volatile__(".rept " #count "\n nop\n .endr")
#define KNOWN(name, count)           \
	UPMU_BENCH(name##_##count)   \
	{                            \
		UPMU_LOOP(b)         \
			NOPS(count); \
	}

KNOWN(nops, 0)
KNOWN(nops, 1)
KNOWN(nops, 7)
KNOWN(twin, 7)
KNOWN(nops, 1000)

UPMU_BENCH(paused_5)
{
	UPMU_LOOP(b) {
		NOPS(2);
		upmu_bench_pause(b);
		NOPS(500);
		getppid();
		upmu_bench_resume(b);
		NOPS(3);
	}
}

/* The constants are loaded once, after the measurement has begun. */
UPMU_BENCH(constants_3)
{
	UPMU_LOOP(b)
		__asm__ __volatile__("nop\n nop\n nop" : : "r"(0x123456789abcdef), "r"(12345));
}

/* 8 million instructions, or two of the timer's ticks. */
static void long_iteration(struct upmu_bench *b)
{
	UPMU_LOOP(b) {
#pragma GCC unroll 1
		for (int left = 8000; left; left--)
			NOPS(998);
	}
}

static __attribute__((constructor)) void add_long(void)
{
	if (getenv("LONG"))
		upmu_bench_add("long", long_iteration);
}
