// SPDX-License-Identifier: MIT
#include "wrap.h"

uint64_t upmu_wrap_ticks(unsigned int width, double event_rate, double tick_rate)
{
	double ticks = (double)upmu_wrap_mask(width) / event_rate * tick_rate;

	return width < 64 && ticks < 0x1p64 ? (uint64_t)ticks : UINT64_MAX;
}

/* The 64-bit count, unless the reading is in doubt. */
static uint64_t wrap_extend(const struct upmu_wrap_reading *reading, uint64_t mask)
{
	return reading->base + ((reading->raw - reading->base) & mask);
}

bool upmu_wrap_in_doubt(const struct upmu_wrap_reading *reading, uint64_t mask, uint64_t lap)
{
	uint64_t low = reading->raw & mask;

	/* A counter that is below base's low bits shows its wrap by itself. */
	return reading->age >= lap && low < UPMU_MAX_INTERRUPT_LAG && low >= (reading->base & mask);
}

bool upmu_wrap_total(const struct upmu_wrap_reading *start, uint64_t stop,
		     const struct upmu_wrap_reading *after, uint64_t mask, uint64_t lap,
		     uint64_t *total)
{
	uint64_t last = wrap_extend(after, mask) - ((after->raw - stop) & mask);

	*total = last - wrap_extend(start, mask);
	/* Had start's base lacked a wrap, the total would be a whole lap too long. */
	return *total <= mask || !upmu_wrap_in_doubt(start, mask, lap);
}
