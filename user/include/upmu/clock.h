/* SPDX-License-Identifier: MIT */
/* Clocks. Ticks run at a fixed rate: they are not core cycles. */
#ifndef UPMU_CLOCK_H
#define UPMU_CLOCK_H

#include <stdint.h>

#include <upmu/api.h>

#ifdef __cplusplus
extern "C" {
#endif

enum upmu_unit {
	UPMU_NS,
	UPMU_US,
	UPMU_MS,
	UPMU_S
};

/* TSC or CNTVCT_EL0. The CPU may run it before earlier instructions have finished. */
UPMU_INLINE uint64_t upmu_ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	uint64_t ticks;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#endif
}

/* Later instructions start only when earlier ones have finished. */
UPMU_INLINE void upmu_fence(void)
{
#ifdef __x86_64__
	__asm__ __volatile__("lfence" : : : "memory");
#else
	__asm__ __volatile__("isb" : : : "memory");
#endif
}

UPMU_INLINE uint64_t upmu_ticks_ordered(void)
{
	uint64_t ticks;

	upmu_fence();
	ticks = upmu_ticks();
	upmu_fence();
	return ticks;
}

/* Ticks per second, within 0.1% of CLOCK_MONOTONIC_RAW; NaN without it. The first call is slow. */
UPMU_API double upmu_tick_rate(void);
/* 0 if the tick rate may follow the core's frequency or stop in idle. */
UPMU_API int upmu_ticks_invariant(void);
/* These two give NaN for a value that is no unit. */
UPMU_API double upmu_ticks_to(uint64_t ticks, enum upmu_unit unit);
UPMU_API double upmu_ns_to(double ns, enum upmu_unit unit);
/* "ns", "us", "ms" or "s", as a static string, or NULL; the parser returns the unit or -EINVAL. */
UPMU_API const char *upmu_unit_name(enum upmu_unit unit);
UPMU_API int upmu_unit_parse(const char *name);

/* CLOCK_MONOTONIC_RAW, which NTP does not slew, and CPU time. UINT64_MAX if the kernel refuses. */
UPMU_API uint64_t upmu_monotonic_ns(void);
UPMU_API uint64_t upmu_thread_cpu_ns(void);
UPMU_API uint64_t upmu_process_cpu_ns(void);

/*
 * Reads origin + scale * (seconds since it was started, lapped or given an origin). It runs on
 * ticks, or on the monotonic clock where they are not invariant. The fields are private. Nothing
 * here fails or needs freeing.
 */
struct upmu_stopwatch {
	uint64_t start;
	double origin, per_step;
	uint32_t on_ticks, reserved;
};

/* From 0, in that unit. */
UPMU_API void upmu_stopwatch_start(struct upmu_stopwatch *watch, enum upmu_unit unit);
UPMU_API double upmu_stopwatch_read(const struct upmu_stopwatch *watch);
/* Reads, and restarts from 0 at the same instant, so that laps add up. */
UPMU_API double upmu_stopwatch_lap(struct upmu_stopwatch *watch);
/* Makes it read origin now. */
UPMU_API void upmu_stopwatch_set_origin(struct upmu_stopwatch *watch, double origin);
/* Units per second, for the time that has already passed too. Negative counts down. */
UPMU_API void upmu_stopwatch_set_scale(struct upmu_stopwatch *watch, double per_second);

#ifdef __cplusplus
}
#endif

#endif
