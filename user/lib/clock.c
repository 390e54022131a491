// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <upmu/clock.h>

#include "error.h"
#include "macros.h"
#include "sysfs.h"

#define NS_PER_S 1000000000
/* Calibration ends when its worst error is one part in this many: a fifth of what is promised. */
#define PRECISION 5000
#define SHORTEST_NS 1000000
#define LONGEST_NS NS_PER_S
#define ANCHOR_TRIES 4
#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

static const struct {
	const char *name;
	double ns;
} units[] = {
	[UPMU_NS] = { "ns", 1 },
	[UPMU_US] = { "us", 1e3 },
	[UPMU_MS] = { "ms", 1e6 },
	[UPMU_S] = { "s", 1e9 },
};

/* The clock read ns when the ticks were within error of ticks. */
struct anchor {
	uint64_t ns, ticks, error;
};

static double tick_rate;
static int invariant = 1; /* as arm64 demands */

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now))
		return UINT64_MAX;
	return (uint64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

uint64_t upmu_monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC_RAW);
}

uint64_t upmu_thread_cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t upmu_process_cpu_ns(void)
{
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

/* Brackets a step of the clock between two different ticks, so that either may be coarse. */
static struct anchor take_anchor(void)
{
	uint64_t next = upmu_ticks_ordered(), first = upmu_monotonic_ns(), before, after, ns;

	do {
		before = next;
		next = upmu_ticks_ordered();
		ns = upmu_monotonic_ns();
	} while (ns == first);
	next = upmu_ticks_ordered();
	do
		after = upmu_ticks_ordered();
	while (after == next);
	return (struct anchor){ ns, before + (after - before) / 2, (after - before) / 2 + 1 };
}

/* An interrupt widens one bracket, but hardly several in a row. */
static struct anchor best_anchor(void)
{
	struct anchor best = take_anchor();

	for (int i = 1; i < ANCHOR_TRIES; i++) {
		struct anchor other = take_anchor();

		if (other.error < best.error)
			best = other;
	}
	return best;
}

/*
 * Measured, since what CPUID and CNTFRQ_EL0 state is often rounded, absent or wrong. It spins
 * because ticks that are not invariant may stop in idle.
 */
static void measure_tick_rate(void)
{
	struct anchor start, end;
	uint64_t ns, ticks;

	if (upmu_monotonic_ns() == UINT64_MAX) {
		tick_rate = NAN;
		return;
	}
	start = best_anchor();
	do {
		end = best_anchor();
		ns = end.ns - start.ns;
		ticks = end.ticks - start.ticks;
	} while (ns < SHORTEST_NS ||
		 (ns < LONGEST_NS && ticks / PRECISION < start.error + end.error));
	tick_rate = (double)ticks * NS_PER_S / (double)ns;
}

double upmu_tick_rate(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, measure_tick_rate);
	return tick_rate;
}

static void detect_invariance(void)
{
#ifdef __x86_64__
	unsigned int eax, ebx, ecx, edx;
	char source[32] = "";

	if (__get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && (edx & 1U << 8))
		return;
	/* Hypervisors hide that bit; but Linux keeps time by the TSC only while it is steady. */
	upmu_sysfs_line(source, sizeof(source), CLOCKSOURCE);
	invariant = !strncmp(source, "tsc", sizeof(source));
#endif
}

int upmu_ticks_invariant(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, detect_invariance);
	return invariant;
}

double upmu_ns_to(double ns, enum upmu_unit unit)
{
	return (unsigned int)unit < ARRAY_SIZE(units) ? ns / units[unit].ns : NAN;
}

double upmu_ticks_to(uint64_t ticks, enum upmu_unit unit)
{
	return upmu_ns_to((double)ticks * NS_PER_S / upmu_tick_rate(), unit);
}

const char *upmu_unit_name(enum upmu_unit unit)
{
	return (unsigned int)unit < ARRAY_SIZE(units) ? units[unit].name : NULL;
}

int upmu_unit_parse(const char *name)
{
	for (unsigned int unit = 0; name && unit < ARRAY_SIZE(units); unit++)
		if (!strcasecmp(name, units[unit].name))
			return (int)unit;
	return upmu_fail(EINVAL, "'%.200s' is not a unit of time; use ns, us, ms or s",
			 name ? name : "");
}
