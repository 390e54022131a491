// SPDX-License-Identifier: GPL-2.0
/* Which counter each event gets. Pure, and also compiled on the host. */
#include "assign.h"

struct assign_matching {
	const u64 *allowed;
	u64 usable, taken, tried;
	u8 event[64]; /* of each taken counter */
};

/* Finds event a counter, moving others along if it must. Recurses at most once per event. */
static bool assign_augment(struct assign_matching *m,
			   unsigned int event) /* NOLINT(misc-no-recursion) */
{
	upmu_for_each_counter(nr, m->allowed[event] & m->usable) {
		if (m->tried & upmu_bit(nr))
			continue;
		m->tried |= upmu_bit(nr);
		if (!(m->taken & upmu_bit(nr)) || assign_augment(m, m->event[nr])) {
			m->taken |= upmu_bit(nr);
			m->event[nr] = event;
			return true;
		}
	}
	return false;
}

/* The lowest of the choices that leaves room for the later events, or -1. */
static int assign_choose(u64 choices, const u64 *later, unsigned int count, u64 usable)
{
	u64 contested;

	upmu_for_each_counter(nr, choices) {
		if (!upmu_assign_conflict(later, count, usable & ~upmu_bit(nr), &contested))
			return (int)nr;
	}
	return -1;
}

/*
 * In the order named, each event gets a fixed counter if one fits and else the lowest general one,
 * unless that would leave a later event with none. Fails only if no assignment exists.
 */
bool upmu_assign(const u64 *allowed, unsigned int count, u64 usable, u64 fixed, u8 *counter)
{
	for (unsigned int i = 0; i < count; i++) {
		u64 choices = allowed[i] & usable;
		int nr = assign_choose(choices & fixed, allowed + i + 1, count - i - 1, usable);

		if (nr < 0)
			nr = assign_choose(choices & ~fixed, allowed + i + 1, count - i - 1,
					   usable);
		if (nr < 0)
			return false;
		counter[i] = nr;
		usable &= ~upmu_bit(nr);
	}
	return true;
}

/* A search that fails has tried all the counters of all the events that it would have moved. */
u32 upmu_assign_conflict(const u64 *allowed, unsigned int count, u64 usable, u64 *counters)
{
	struct assign_matching m = { .allowed = allowed, .usable = usable };

	for (unsigned int i = 0; i < count; i++) {
		u32 events = 1U << i;

		m.tried = 0;
		if (assign_augment(&m, i))
			continue;
		upmu_for_each_counter(nr, m.tried)
			events |= 1U << m.event[nr];
		*counters = m.tried;
		return events;
	}
	*counters = 0;
	return 0;
}
