// SPDX-License-Identifier: MIT
#include <upmu/clock.h>

/* A step is a tick, or a nanosecond of the monotonic clock where ticks do not keep time. */
static uint64_t steps_now(const struct upmu_stopwatch *watch)
{
	return watch->on_ticks ? upmu_ticks_ordered() : upmu_monotonic_ns();
}

static double steps_per_second(const struct upmu_stopwatch *watch)
{
	return watch->on_ticks ? upmu_tick_rate() : 1e9;
}

/* Signed, since another core's ticks may lag a little. */
static double reading_at(const struct upmu_stopwatch *watch, uint64_t steps)
{
	return watch->origin + (double)(int64_t)(steps - watch->start) * watch->per_step;
}

void upmu_stopwatch_start(struct upmu_stopwatch *watch, enum upmu_unit unit)
{
	*watch = (struct upmu_stopwatch){ .on_ticks = upmu_ticks_invariant() };
	upmu_stopwatch_set_scale(watch, upmu_ns_to(1e9, unit));
	upmu_stopwatch_set_origin(watch, 0);
}

double upmu_stopwatch_read(const struct upmu_stopwatch *watch)
{
	return reading_at(watch, steps_now(watch));
}

double upmu_stopwatch_lap(struct upmu_stopwatch *watch)
{
	uint64_t now = steps_now(watch);
	double reading = reading_at(watch, now);

	watch->start = now;
	watch->origin = 0;
	return reading;
}

void upmu_stopwatch_set_origin(struct upmu_stopwatch *watch, double origin)
{
	watch->origin = origin;
	watch->start = steps_now(watch);
}

void upmu_stopwatch_set_scale(struct upmu_stopwatch *watch, double per_second)
{
	watch->per_step = per_second / steps_per_second(watch);
}
