// SPDX-License-Identifier: MIT
#include <string.h>

#include "slot.h"

_Static_assert(sizeof(struct upmu_slot_state) == offsetof(struct upmu_slot, base),
	       "a snapshot holds a copy of a slot's head");

/* With a constant size the copy needs no call. */
static inline void copy_slot(const struct upmu *u, struct upmu_snapshot *snapshot, size_t size)
{
	do {
		const volatile struct upmu_slot *slot;
		uint32_t sequence;

		snapshot->cpu = upmu_owner_cpu(&u->owner);
		slot = upmu_slot_of(u, snapshot->cpu);
		sequence = slot->sequence;
		barrier();
		memcpy(&snapshot->slot, (const void *)slot, size);
		snapshot->slot.state.sequence = sequence;
		snapshot->ticks = upmu_ticks();
	} while (!upmu_slot_unchanged(u, snapshot));
}

void upmu_slot_read_state(const struct upmu *u, struct upmu_snapshot *snapshot)
{
	copy_slot(u, snapshot, sizeof(snapshot->slot.state));
}

void upmu_slot_read(const struct upmu *u, struct upmu_snapshot *snapshot)
{
	copy_slot(u, snapshot, sizeof(snapshot->slot));
}
