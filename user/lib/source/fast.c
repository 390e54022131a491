// SPDX-License-Identifier: MIT
/*
 * The short cut for a handle that has only a few of the module's counters: straight-line code for
 * each number of them. A short region on an unchanged slot ends here. Any other is handed to
 * region.c, with the counts that were read here.
 */
#include <string.h>

#include "fast.h"
#include "lib/region.h"
#include "slot.h"

#define INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define UNROLLED _Pragma("GCC unroll 8")

#ifdef __x86_64__
#include "fast_x86.h"
#else
#include "fast_arm64.h"
#endif

static __attribute__((noinline)) uint32_t finish_slowly(struct upmu_sample *s, bool read)
{
	struct upmu_region *r = upmu_region_of(s);
	const struct upmu_group *group = r->group;
	struct upmu_snapshot stop;

	stop.flags = read ? 0 : UPMU_F_NOT_COUNTING;
	if (upmu_owner_is_caller(&group->u->owner))
		upmu_slot_read_state(group->u, &stop);
	else
		stop.flags = UPMU_F_WRONG_THREAD;
	r->start.flags = 0;
	upmu_for_each_event(i, read ? group->u->hardware : 0) {
		r->start.count[i] = r->first[counter_position(group, i)];
		stop.count[i] = r->last[counter_position(group, i)];
	}
	return upmu_region_finish(s, &stop);
}

INLINE uint32_t fast_stop(struct upmu_sample *s, int n)
{
	struct upmu_region *r = upmu_region_of(s);
	const struct upmu_group *group = r->group;
	const volatile struct upmu_slot *slot;
	uintptr_t where = cpu_address(group);
	uint32_t cpu = load_cpu(where);

	slot = slot_at(group, cpu);
	if (!likely(may_read(slot, group->layout, where, cpu)))
		return finish_slowly(s, false);
	read_at_stop(group, r->last, n);
	/*
	 * Any switch changes the sequence. So this also catches another thread, and a child: each is
	 * on another core than the start was, or came to that core through a switch.
	 */
	if (!likely(both_equal(cpu, r->start.cpu, slot->sequence, r->start.slot.state.sequence) &&
		    upmu_ticks() - r->start.ticks < group->short_ticks))
		return finish_slowly(s, true);
	/* A count below the overhead may be noise, a wrap, or a counter that has stopped. */
	if (!likely(subtract_counts(group, r->first, r->last, s->value, n)))
		return finish_slowly(s, true);
	s->flags = 0;
	s->invalid = 0;
	return 0;
}

INLINE void fast_start(struct upmu *u, struct upmu_sample *s, int n,
		       uint32_t (*stop)(struct upmu_sample *s))
{
	struct upmu_region *r = upmu_region_of(s);
	const volatile struct upmu_slot *slot;
	struct upmu_group *group;
	uint32_t cpu, sequence;
	uintptr_t where;

	if (!likely(u->owner.thread == upmu_thread_pointer())) {
		upmu_region_start(u, s);
		return;
	}
	group = u->group;
	where = cpu_address(group);
	cpu = load_cpu(where);
	slot = slot_at(group, cpu);
	sequence = slot->sequence;
	barrier();
	memcpy(&r->start.slot, (const void *)slot, SLOT_BYTES(n));
	store_ticks(&r->start.ticks);
	barrier();
	if (!likely(r->start.slot.state.layout == group->layout &&
		    both_equal(load_cpu(where), cpu, slot->sequence, sequence))) {
		upmu_region_start(group->u, s);
		return;
	}
	s->stop = stop;
	r->group = group;
	r->start.cpu = cpu;
	read_at_start(group, r->first, n);
}

#define DEFINE_REGION(n)                                             \
	static uint32_t stop_##n(struct upmu_sample *s)              \
	{                                                            \
		return fast_stop(s, n);                              \
	}                                                            \
	static void start_##n(struct upmu *u, struct upmu_sample *s) \
	{                                                            \
		fast_start(u, s, n, stop_##n);                       \
	}

DEFINE_REGION(1)
DEFINE_REGION(2)
DEFINE_REGION(3)
DEFINE_REGION(4)
DEFINE_REGION(5)
DEFINE_REGION(6)
DEFINE_REGION(7)
DEFINE_REGION(8)

void upmu_fast_offer(struct upmu_group *group)
{
	static upmu_start_fn *const starts[UPMU_FAST_EVENTS + 1] = {
		NULL, start_1, start_2, start_3, start_4, start_5, start_6, start_7, start_8,
	};
	const struct upmu *u = group->u;

	if (u->hardware != upmu_handle_all(u) || u->events.count > UPMU_FAST_EVENTS ||
	    !u->owner.cpu_offset || group->restartable)
		return;
	/* A narrower counter could come round in a short region. */
	upmu_for_each_event(i, u->hardware)
		if (group->width[i] < 32)
			return;
	group->cpu_offset = u->owner.cpu_offset;
	group->fast_start = starts[arrange_counters(group)];
}
