/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module needs from a PMU family. Nothing above this knows a register.
 *
 * A counter has a number below 64 that its back end chooses, and sets of counters are masks of
 * those numbers. This header also compiles on the host, for tests.
 */
#ifndef UPMU_PMU_H
#define UPMU_PMU_H

#include <linux/types.h>

#include "uapi/upmu_uapi.h"

#define UPMU_NO_PMU "this CPU has no PMU; in a virtual machine, have the hypervisor expose one"

/* One CPU's PMU. CPUs whose descriptions are equal byte for byte share layouts. */
struct upmu_pmu_caps {
	u64 general; /* counters that take a choice of events */
	u64 fixed;
	union {
		u64 events[2]; /* Arm: which events exist */
		u64 with_extra[2]; /* Intel: the counters that have a CFG_B, and a CFG_C */
	};
	u32 type; /* UPMU_A_CORE_TYPE */
	u32 model; /* the back end's own */
	u16 features; /* the back end's own */
	u8 version;
	u8 general_width;
	u8 fixed_width;
	u8 guard; /* the general counter that perf's guard event sits on */
	u8 shared_guard; /* where it sits when every general counter is wanted: see layout.c */
	u8 reserved;
};

struct upmu_hw_event {
	u64 select; /* what programs a counter for this event and filter */
	u64 allowed; /* the counters that can count it */
};

struct upmu_counter {
	u64 select;
	u8 nr;
	u8 width;
};

/* Counters in the order named. Arrays of values have the same order, and are 64 bits wide. */
struct upmu_hw_config {
	u64 direct; /* all that the module drives: every one below but the guard's */
	u64 narrow; /* those of them that wrap at 32 bits */
	unsigned int count;
	struct upmu_counter counter[UPMU_MAX_EVENTS];
};

/* A CPU as the module holds it. */
struct upmu_hw {
	struct upmu_pmu_caps pmu;
	struct upmu_counter guard; /* perf's: read it, but never write it */
	u64 saved_select[64], saved_count[64], saved_control[4]; /* from reserve() to release() */
	u64 their_access; /* set_access()'s own */
	bool access_open;
	bool found_running; /* reserve() stopped a counter that was not perf's */
};

struct upmu_pmu_ops {
	enum upmu_pmu_family family;
	u64 idle_select; /* counts nothing, on any general counter and on the shared guard's */

	/* Runs on the CPU. Fills in a zeroed pmu, or returns why it is of no use and the cure. */
	const char *(*describe)(struct upmu_pmu_caps *pmu);
	/*
	 * Pure. code is the event as perf's raw config, filter is UPMU_FILTER_*, and per_thread says
	 * that the count will be saved and restored. Returns NULL, or what completes the sentence
	 * "event 'x' ..." if this CPU cannot count it.
	 */
	const char *(*encode)(const struct upmu_pmu_caps *pmu, u64 code, u32 filter,
			      bool per_thread, struct upmu_hw_event *encoding);
	/* Pure: UPMU_E_INDEX. */
	u32 (*index)(unsigned int counter);

	/* The rest run on the CPU with interrupts off, and but for the last two behind the guard. */

	/* Saves, stops and zeroes every counter but the guard's. */
	void (*reserve)(struct upmu_hw *hw);
	void (*release)(struct upmu_hw *hw);
	/* Starts the direct counters from these values; the registers may have been reset. */
	void (*load)(struct upmu_hw *hw, const struct upmu_hw_config *config, const u64 *value);
	/* Brings the values up to date, and acknowledges the wraps of narrow counters. */
	void (*read)(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 *value);
	/* Stops the direct counters, reads as above, and zeroes them. */
	void (*unload)(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 *value);
	/*
	 * Whether the registers are as we left them, with this config, maybe empty, loaded.
	 * Called at every context switch, so it may leave slow checks for when thorough is set.
	 */
	bool (*intact)(struct upmu_hw *hw, const struct upmu_hw_config *config, bool thorough);
	/* After a takeover: stops and zeroes those of these counters that are still as we set them. */
	void (*abandon)(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 counters);
	/* Opens user reads, again if need be, or puts back what others want. May be NULL. */
	void (*set_access)(struct upmu_hw *hw, bool open);
};

static inline u64 upmu_bit(unsigned int nr)
{
	return 1ULL << nr;
}

static inline u64 upmu_width_mask(unsigned int width)
{
	return ~0ULL >> (64 - width);
}

/* The 64-bit count that a read stands for, if less than one wrap has passed since it was last. */
static inline u64 upmu_extend(u64 last, u64 read, unsigned int width)
{
	return last + ((read - last) & upmu_width_mask(width));
}

/* The counters that reserve() and release() deal with. */
static inline u64 upmu_hw_counters(const struct upmu_hw *hw)
{
	return (hw->pmu.general | hw->pmu.fixed) & ~upmu_bit(hw->guard.nr);
}

/* Runs with nr as each counter of a set, lowest first. */
#define upmu_for_each_counter(nr, set) \
	for (u64 _rest = (set), nr; _rest && (nr = __builtin_ctzll(_rest), 1); _rest &= _rest - 1)

/* This machine's back end, or NULL. Set once, at load. */
extern const struct upmu_pmu_ops *upmu_pmu_ops;

#endif
