/* SPDX-License-Identifier: MIT */
/*
 * libupmu: read performance counters, and know when the number can be trusted.
 *
 * Functions that can fail return a negative errno value, and leave a sentence for upmu_error().
 */
#ifndef UPMU_H
#define UPMU_H

#include <stddef.h>
#include <stdint.h>

#include <upmu/api.h>
#include <upmu/clock.h>
#include <upmu/read.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Belongs to the thread that opened it. */
struct upmu;

enum upmu_source {
	UPMU_SOURCE_ANY,
	UPMU_SOURCE_MODULE,
	UPMU_SOURCE_PERF_MMAP,
	UPMU_SOURCE_PERF_READ,
	UPMU_SOURCE_CLOCK,
};

enum upmu_scope {
	UPMU_SCOPE_ANY,
	UPMU_SCOPE_THREAD,
	UPMU_SCOPE_CORE,
};

/* Flags of struct upmu_options. */
#define UPMU_ALLOW_MISSING 0x1 /* open even if some events cannot be counted here */
#define UPMU_LEASE 0x2 /* ask the module for a lease, if no counters are to be had otherwise */
#define UPMU_NO_SYSCALLS 0x4 /* count only what needs no system call to read */
#define UPMU_STOP_WATCHDOG 0x8 /* a new lease may stop the NMI watchdog while it lasts */

struct upmu_options {
	size_t size; /* sizeof(struct upmu_options) */
	uint32_t flags;
	uint32_t source; /* enum upmu_source: this one or none */
	uint32_t scope; /* enum upmu_scope: this one or none */
	uint32_t reserved;
};

/* Flags of a sample. */
#define UPMU_F_MISSING 0x1 /* an event cannot be counted here */
#define UPMU_F_PREEMPTED 0x2 /* per-core counts include another thread's work */
#define UPMU_F_MIGRATED 0x4 /* per-core counts began on another core */
#define UPMU_F_NOT_COUNTING 0x8 /* the core does not count these events, or has ceased to */
#define UPMU_F_REPROGRAMMED 0x10 /* counting stopped or changed during the region */
#define UPMU_F_MULTIPLEXED 0x20 /* perf did not count all the time */
#define UPMU_F_WRONG_THREAD 0x40 /* the handle belongs to another thread */
#define UPMU_F_CORE_TYPE 0x80 /* the region ran on more than one type of core */
#define UPMU_F_WRAPPED 0x100 /* it is not known how often a counter wrapped */

struct upmu_sample {
	uint64_t value[UPMU_MAX_EVENTS]; /* in the order named */
	uint32_t flags; /* 0 if every value can be trusted */
	uint32_t invalid; /* bit i is set if value[i] cannot be */
	/* The rest is the library's, and needs no initial value. */
	uint32_t (*stop)(struct upmu_sample *s);
	uint64_t opaque[94];
};

/* Strings from this library are never the caller's to free. */
UPMU_API const char *upmu_version(void);
/* This thread's last failure, as a sentence with the cause and the cure. The next overwrites it. */
UPMU_API const char *upmu_error(void);

/*
 * events is a list with commas, or NULL for "cycles,instructions". options may be NULL. Free *u with
 * upmu_close(). On failure *u is NULL, and the error is one of these, or that of a system call:
 *   -EINVAL, -E2BIG       a bad event or bad options; more than UPMU_MAX_EVENTS
 *   -ENOENT, -EOPNOTSUPP  the core or the source lacks an event, or the source is not there
 *   -ENODEV               there is no PMU, or a counter does not count
 *   -ENODATA              the module was asked for, and counts nothing for this process
 *   -ENOSPC, -EBUSY       there are too few counters; something else holds them
 *   -EACCES, -EPERM       perf or a lease is not allowed
 */
UPMU_API int upmu_open(struct upmu **u, const char *events, const struct upmu_options *options);
/* From any thread. Takes NULL too. */
UPMU_API void upmu_close(struct upmu *u);

UPMU_API enum upmu_source upmu_source(const struct upmu *u);
UPMU_API enum upmu_scope upmu_scope(const struct upmu *u);
/* NULL for a value that is not in the enum. */
UPMU_API const char *upmu_source_name(enum upmu_source source);
UPMU_API const char *upmu_scope_name(enum upmu_scope scope);

/* Strings below live as long as the handle. A name, filter or unit is NULL if i is out of range. */
UPMU_API int upmu_event_count(const struct upmu *u);
/* The canonical name, with no filter: "cycles". */
UPMU_API const char *upmu_event_name(const struct upmu *u, int i);
/* "u", "k" or "uk"; "" for a software event. */
UPMU_API const char *upmu_event_filter(const struct upmu *u, int i);
/* "ns", "ticks", or "" for a plain count. */
UPMU_API const char *upmu_event_unit(const struct upmu *u, int i);
/* NULL if event i is counted, or else a sentence that says why not. */
UPMU_API const char *upmu_event_missing(const struct upmu *u, int i);
/* The operand for upmu_raw(); -ENOENT if the event has no fixed one, -EINVAL if i is no event. */
UPMU_API int upmu_event_index(const struct upmu *u, int i);

/*
 * Splits a list of events into passes that each fit this machine's counters, and returns how many.
 * pass[i] becomes the pass of event i, counted from 0, or -1 if the event needs no counter or
 * cannot be counted here. pass has room for UPMU_MAX_EVENTS. Fails as upmu_open() would with
 * UPMU_ALLOW_MISSING.
 */
UPMU_API int upmu_plan_passes(const char *events, const struct upmu_options *options, int *pass);

/*
 * The region tier: fenced, checked, 64 bits wide, own cost removed. Regions nest.
 *
 * The work is done in the library. These wrappers fix what runs between its two readings: there is
 * no PLT and no lazy binding, one argument to set up, and no scheduling across the barriers.
 */
UPMU_INLINE void upmu_start(struct upmu *u, struct upmu_sample *s)
{
	__asm__ __volatile__("" : : : "memory");
	UPMU_HEAD(u)->start(u, s);
	__asm__ __volatile__("" : : : "memory");
}

/* s was started with u. Returns s->flags. A sample may be stopped again, for a later total. */
UPMU_INLINE uint32_t upmu_stop(struct upmu *u, struct upmu_sample *s)
{
	uint32_t flags;

	(void)u;
	__asm__ __volatile__("" : : : "memory");
	flags = s->stop(s);
	__asm__ __volatile__("" : : : "memory");
	return flags;
}

/* What upmu_stop() takes off event i; UPMU_INVALID if it is missing, or i is out of range. */
UPMU_API uint64_t upmu_overhead(const struct upmu *u, int i);
/* The name of one UPMU_F_* flag, or NULL. */
UPMU_API const char *upmu_flag_name(uint32_t flag);

#ifdef __cplusplus
}
#endif

#endif
