/* SPDX-License-Identifier: MIT */
/* A consistent look at the status page's slot for the caller's core. */
#ifndef UPMU_LIB_SOURCE_SLOT_H
#define UPMU_LIB_SOURCE_SLOT_H

#include "lib/handle.h"
#include "lib/macros.h"

static inline const volatile struct upmu_slot *upmu_slot_of(const struct upmu *u, uint32_t cpu)
{
	static const struct upmu_slot nothing;

	return cpu < u->nr_slots ? &u->page->slot[cpu] : &nothing;
}

/* Whether the caller has stayed on its core, and its slot the same, since it looked. */
static inline bool upmu_slot_unchanged(const struct upmu *u, const struct upmu_snapshot *snapshot)
{
	barrier();
	return upmu_owner_cpu(&u->owner) == snapshot->cpu &&
	       upmu_slot_of(u, snapshot->cpu)->sequence == snapshot->slot.state.sequence;
}

/* Fills in the CPU, the ticks and the slot's state; the second also its bases. */
void upmu_slot_read_state(const struct upmu *u, struct upmu_snapshot *snapshot);
void upmu_slot_read(const struct upmu *u, struct upmu_snapshot *snapshot);

#endif
