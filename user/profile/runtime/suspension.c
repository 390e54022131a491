// SPDX-License-Identifier: MIT
/*
 * Keeps the calls of a coroutine that is not running. Its own stack may be small, so the calls of a
 * deep one spill into memory that all threads share. Nothing tells of a coroutine that will never
 * resume, so when every area is taken, one is taken away.
 */
#include <sys/mman.h>
#include <sys/param.h>

#include "suspension.h"

#define SPILL_AREAS 16384
#define SPILL_STEP 4096

/* In place of a serial number. */
#define SPILL_FREE 0
#define SPILL_BUSY UINT64_MAX

struct spill_area {
	uint64_t serial;
	struct paused_call *calls;
	size_t size;
};

static struct spill_area areas[SPILL_AREAS];
static uint32_t next_to_try;
static uint64_t last_serial;

static bool claim_area(struct spill_area *area, uint64_t serial)
{
	return serial != SPILL_BUSY && __atomic_load_n(&area->serial, __ATOMIC_RELAXED) == serial &&
	       __atomic_compare_exchange_n(&area->serial, &serial, SPILL_BUSY, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static uint32_t claim_any_area(uint64_t serial)
{
	uint32_t first = __atomic_load_n(&next_to_try, __ATOMIC_RELAXED), i;

	for (uint32_t n = 0; n < SPILL_AREAS; n++) {
		i = (first + n) % SPILL_AREAS;
		if (claim_area(&areas[i], SPILL_FREE))
			goto claimed;
	}
	do
		i = serial++ % SPILL_AREAS;
	while (!claim_area(&areas[i], __atomic_load_n(&areas[i].serial, __ATOMIC_RELAXED)));
claimed:
	__atomic_store_n(&next_to_try, i, __ATOMIC_RELAXED);
	return i;
}

static void enlarge_area(struct spill_area *area, size_t size)
{
	struct saved_signals signals;

	upmu_prof_block_signals(&signals);
	if (area->calls)
		munmap(area->calls, area->size);
	area->calls = upmu_prof_map_memory(size);
	area->size = area->calls ? size : 0;
	upmu_prof_restore_signals(&signals);
}

struct paused_call *upmu_prof_begin_saving(struct suspension *saved)
{
	size_t size = roundup(saved->count * sizeof(struct paused_call), SPILL_STEP);
	struct spill_area *area;

	if (saved->count <= INLINE_PAUSED)
		return saved->calls;
	saved->serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	saved->spill = claim_any_area(saved->serial);
	area = &areas[saved->spill];
	if (area->size < size)
		enlarge_area(area, size);
	return area->calls;
}

void upmu_prof_end_saving(const struct suspension *saved)
{
	if (saved->count > INLINE_PAUSED)
		__atomic_store_n(&areas[saved->spill].serial, saved->serial, __ATOMIC_RELEASE);
}

struct paused_call *upmu_prof_begin_loading(struct suspension *saved)
{
	if (saved->count <= INLINE_PAUSED)
		return saved->calls;
	if (claim_area(&areas[saved->spill], saved->serial))
		return areas[saved->spill].calls;
	saved->count = 0;
	return NULL;
}

void upmu_prof_end_loading(const struct suspension *saved)
{
	if (saved->count <= INLINE_PAUSED)
		return;
	__atomic_store_n(&areas[saved->spill].serial, SPILL_FREE, __ATOMIC_RELEASE);
	__atomic_store_n(&next_to_try, saved->spill, __ATOMIC_RELAXED);
}
