/* SPDX-License-Identifier: MIT */
/* The inside of a handle and of a sample, and what a source of hardware counts provides. */
#ifndef UPMU_LIB_HANDLE_H
#define UPMU_LIB_HANDLE_H

#include <linux/perf_event.h>

#include <upmu.h>

#include "event.h"
#include "owner.h"
#include "raw.h"

/* Sets of events are bit masks. Arrays by event keep the order named. */
#define upmu_for_each_event(i, set)                                                      \
	for (uint32_t i##_left = (set), i; i##_left && (i = __builtin_ctz(i##_left), 1); \
	     i##_left &= i##_left - 1)

typedef void upmu_start_fn(struct upmu *u, struct upmu_sample *s);

/* In less time no event counts 2^32. A longer region also checks that its counters still count. */
#define UPMU_SHORT_SECONDS 1e-3
#define UPMU_FAST_EVENTS 8
#define UPMU_NO_MEMORY "there is no memory for a handle; free some"

/* How the events are read on some of the cores: one layout of the module, or one perf group. */
struct upmu_group {
	/* What fast.c needs, together. */
	struct {
		uint8_t shuffle[16];
		uint32_t overhead[4];
	} lanes[UPMU_FAST_EVENTS / 4] __attribute__((aligned(16))); /* arm64 only */
	struct upmu *u;
	const volatile struct upmu_slot *slots;
	ptrdiff_t cpu_offset;
	uint64_t short_ticks; /* a region of fewer is short; see UPMU_SHORT_SECONDS */
	uint32_t layout;
	uint32_t index[UPMU_MAX_EVENTS];
	uint64_t overhead[UPMU_MAX_EVENTS] __attribute__((aligned(16)));

	struct upmu_group *next;
	int type; /* of its cores, in the topology */
	upmu_start_fn *fast_start; /* NULL without a short cut */
	bool usable; /* it has all of the handle's counted hardware events */
	bool calibrated;
	bool restartable; /* some cores lack its counters, so they are read with upmu_raw_if() */
	uint32_t dead; /* events whose counters failed the known loop at calibration */
	uint32_t known; /* events that passed it, and that every region must advance */

	/* The module's. */
	uint8_t width[UPMU_MAX_EVENTS];
	uint8_t place[UPMU_MAX_EVENTS]; /* in the layout, and so in a slot's base */
	uint64_t lap[UPMU_MAX_EVENTS]; /* see upmu_wrap_ticks() */

	/* perf's. */
	const struct upmu_cpus *cpus; /* the type's; NULL if all cores are alike */
	uint32_t opened; /* the events that have a descriptor; none once they have pages */
	int leader; /* the first of them */
	unsigned int members;
	bool grouped; /* perf reads a lone event faster than a group of one */
	int fd[UPMU_MAX_EVENTS];
	uint64_t id[UPMU_MAX_EVENTS];
	const volatile struct perf_event_mmap_page *page[UPMU_MAX_EVENTS];
};

/* The head of a struct upmu_slot. */
struct upmu_slot_state {
	uint32_t sequence, layout, generation, switches, crossings, reserved;
	uint64_t stamp;
};

/* One end of a region. */
struct upmu_snapshot {
	uint32_t cpu, flags;
	uint64_t ticks;
	uint64_t count[UPMU_MAX_EVENTS];
	union {
		struct {
			struct upmu_slot_state state;
			uint64_t base[UPMU_MAX_EVENTS];
		} slot;
		/* What read() gives for a perf group. The mapped pages fill in the times only. */
		struct {
			uint64_t nr, enabled, running, value[UPMU_MAX_EVENTS];
		} perf;
	};
} __attribute__((may_alias));

/* What a sample's opaque part holds. */
struct upmu_region {
	struct upmu_group *group;
	uint64_t first[UPMU_FAST_EVENTS], last[UPMU_FAST_EVENTS]; /* fast.c's bare reads */
	struct upmu_snapshot start;
} __attribute__((may_alias));

_Static_assert(sizeof(struct upmu_region) <= sizeof(((struct upmu_sample *)0)->opaque),
	       "a sample holds a region");

struct upmu_source_ops {
	enum upmu_source id;
	/*
	 * Sets u->hardware to what it can count of wanted, and gives each other event to
	 * upmu_handle_miss(). An error says that the source itself is not to be had.
	 */
	int (*open)(struct upmu *u, uint32_t wanted);
	/* Also after a failed open. This and the rest are NULL where no hardware is counted. */
	void (*close)(struct upmu *u);
	/* The group for the caller's core; &u->idle if there is none. */
	struct upmu_group *(*select)(struct upmu *u);
	/*
	 * The two readings. Between them every path runs the same number of instructions, unless
	 * the sample is flagged. begin is false if the group has ceased to apply.
	 */
	bool (*begin)(const struct upmu_group *group, struct upmu_snapshot *start);
	void (*end)(const struct upmu_group *group, struct upmu_snapshot *stop);
	/* Fills in the hardware events' values, and returns flags. */
	uint32_t (*settle)(const struct upmu_group *group, const struct upmu_snapshot *start,
			   const struct upmu_snapshot *stop, uint64_t *value);
	/* Points upmu_read() at the group's counters. */
	void (*adopt)(struct upmu *u, const struct upmu_group *group);
};

struct upmu_software {
	uint32_t all;
	uint32_t ticks, cpu_time, usage, perf; /* the events read in each way */
	const volatile struct perf_event_mmap_page *ring[UPMU_MAX_EVENTS];
};

struct upmu {
	struct upmu_head head;
	struct upmu_owner owner;
	struct upmu_group *group; /* the one last used */
	struct upmu_group *groups;
	struct upmu_group idle; /* reads no hardware */
	bool calibrating;
	bool is_copy; /* of a template, and so it must not allocate */

	const struct upmu_source_ops *source;
	enum upmu_scope scope;
	uint32_t hardware; /* the hardware events that are counted */
	uint32_t missing;
	uint32_t index[UPMU_MAX_EVENTS]; /* as in the head, even where a bare read could fault */
	struct upmu_software software;

	int device; /* open only until the page is mapped */
	const volatile struct upmu_page *page;
	size_t page_size;
	uint32_t nr_slots;
	uint32_t common_counters; /* the general ones that every core has */
	bool held_in_part; /* the module has some of the caller's cores, for other events */

	struct upmu_options options;
	int error[UPMU_MAX_EVENTS];
	char *why[UPMU_MAX_EVENTS];
	struct upmu_events events;
};

static inline struct upmu_region *upmu_region_of(struct upmu_sample *s)
{
	return (struct upmu_region *)s->opaque;
}

static inline uint32_t upmu_handle_all(const struct upmu *u)
{
	return (uint32_t)((UINT64_C(1) << u->events.count) - 1);
}

static inline bool upmu_handle_has(const struct upmu *u, int i)
{
	return i >= 0 && i < u->events.count;
}

/* Marks events as missing, for the reason that upmu_error() has now. */
void upmu_handle_miss(struct upmu *u, uint32_t events, int error);
/* The same, for events whose counters do not count. */
void upmu_handle_miss_dead(struct upmu *u, uint32_t events);
/* NULL, with a sentence, if memory is short. It lasts until the source is dropped. */
struct upmu_group *upmu_handle_add_group(struct upmu *u);

#endif
