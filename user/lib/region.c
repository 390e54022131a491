// SPDX-License-Identifier: MIT
/*
 * What a region costs itself is measured once per plan, on empty regions that take the caller's
 * own path. That relies on tail calls between the start functions: see build.mk.
 */
#include <string.h>

#include "region.h"
#include "lib/source/software.h"
#include "wrap.h"

#define CALIBRATION_SAMPLES 32
#define CALIBRATION_TRIES 256

/* With these flags the count is a true one, though of more than the region. */
#define KEEPS_VALUE UPMU_F_PREEMPTED

static inline void invalidate(struct upmu_sample *s, uint32_t events, uint32_t flag)
{
	if (!events)
		return;
	s->flags |= flag;
	s->invalid |= events;
	if (flag & ~KEEPS_VALUE)
		upmu_for_each_event(i, events)
			s->value[i] = UPMU_INVALID;
}

static void settle_hardware(struct upmu_sample *s, const struct upmu_point *stop)
{
	const struct upmu_region *r = upmu_region_of(s);
	const struct upmu *u = r->plan->u;
	uint32_t flags = r->start.flags, unknown = 0;

	if (!flags)
		flags = u->source->settle(r->plan, &r->start, stop, s->value);
	if (!(flags & ~(KEEPS_VALUE | UPMU_F_WRAPPED))) {
		upmu_for_each_event(i, u->hardware) {
			if (s->value[i] == UPMU_INVALID)
				unknown |= 1U << i;
			s->value[i] = upmu_wrap_less(s->value[i], r->plan->overhead[i]);
		}
	}
	invalidate(s, unknown, UPMU_F_WRAPPED);
	if (flags & ~UPMU_F_WRAPPED)
		invalidate(s, u->hardware, flags & ~UPMU_F_WRAPPED);
	invalidate(s, r->plan->dead & ~u->missing, UPMU_F_NOT_COUNTING);
}

uint32_t upmu_region_finish(struct upmu_sample *s, const struct upmu_point *stop)
{
	const struct upmu_region *r = upmu_region_of(s);
	const struct upmu *u = r->plan->u;

	s->flags = 0;
	s->invalid = 0;
	if (stop->flags & UPMU_F_WRONG_THREAD) {
		invalidate(s, upmu_handle_all(u), UPMU_F_WRONG_THREAD);
		return s->flags;
	}
	if (u->hardware)
		settle_hardware(s, stop);
	upmu_for_each_event(i, u->software.all) {
		/* Even ticks can step back, between cores whose TSCs disagree. */
		if (stop->count[i] == UPMU_INVALID || stop->count[i] < r->start.count[i])
			invalidate(s, 1U << i, UPMU_F_NOT_COUNTING);
		else
			s->value[i] = upmu_wrap_less(stop->count[i] - r->start.count[i],
						     r->plan->overhead[i]);
	}
	invalidate(s, u->missing, UPMU_F_MISSING);
	return s->flags;
}

static uint32_t region_stop(struct upmu_sample *s)
{
	const struct upmu_region *r = upmu_region_of(s);
	const struct upmu *u = r->plan->u;
	struct upmu_point stop;

	stop.flags = 0;
	if (r->start.flags & UPMU_F_WRONG_THREAD || !upmu_owner_is_caller(&u->owner)) {
		stop.flags = UPMU_F_WRONG_THREAD;
	} else {
		if (!r->start.flags && u->hardware)
			u->source->end(r->plan, &stop);
		if (u->software.all)
			upmu_software_end(u, stop.count);
	}
	return upmu_region_finish(s, &stop);
}

/* Any user-mode code makes these count. */
static uint32_t events_that_must_move(const struct upmu *u)
{
	uint32_t events = 0;

	upmu_for_each_event(i, u->hardware) {
		const struct upmu_event *event = &u->events.event[i];

		if (event->filter & UPMU_FILTER_USER && event->on[0].type == PERF_TYPE_HARDWARE &&
		    event->on[0].config <= PERF_COUNT_HW_INSTRUCTIONS)
			events |= 1U << i;
	}
	return events;
}

static __attribute__((noinline)) uint32_t empty_region(struct upmu *u, struct upmu_sample *s)
{
	upmu_start(u, s);
	return upmu_stop(u, s);
}

static __attribute__((noinline)) void calibrate(struct upmu *u, struct upmu_plan *plan)
{
	uint32_t events = u->software.all | (plan->usable ? u->hardware : 0);
	uint32_t still = events & events_that_must_move(u);
	uint64_t least[UPMU_MAX_EVENTS];
	struct upmu_sample s;
	int samples = 0;

	memset(least, 0xff, sizeof(least));
	u->calibrating = true;
	for (int tries = 0; tries < CALIBRATION_TRIES && samples < CALIBRATION_SAMPLES; tries++) {
		empty_region(u, &s);
		if (upmu_region_of(&s)->plan != plan || s.invalid & events)
			continue;
		samples++;
		upmu_for_each_event(i, events) {
			least[i] = s.value[i] < least[i] ? s.value[i] : least[i];
			if (s.value[i])
				still &= ~(1U << i);
		}
	}
	u->calibrating = false;
	if (!samples)
		return;
	upmu_for_each_event(i, events) {
		plan->overhead[i] = least[i];
		if (i < UPMU_FAST_EVENTS)
			plan->short_overhead[i] = least[i];
	}
	plan->dead = still;
	if (still)
		plan->start = upmu_region_start;
	plan->calibrated = true;
}

static inline void use(struct upmu *u, struct upmu_plan *plan)
{
	/* upmu_read() keeps its last counters on a core that has none. */
	if (plan->usable && plan != u->plan) {
		u->source->adopt(u, plan);
		upmu_for_each_event(i, u->missing)
			u->head.mask[i] = 0;
	}
	u->plan = plan;
	u->head.start = plan->calibrated || u->calibrating ? plan->start : upmu_region_start;
}

static inline struct upmu_plan *choose_plan(struct upmu *u)
{
	struct upmu_plan *plan = u->source->select(u);

	if (!plan->calibrated && !u->calibrating)
		calibrate(u, plan);
	use(u, plan);
	return plan;
}

void upmu_region_prepare(struct upmu *u)
{
	for (struct upmu_plan *plan = u->plans; plan; plan = plan->next)
		if (plan->usable)
			use(u, plan);
	choose_plan(u);
}

void upmu_region_start(struct upmu *u, struct upmu_sample *s)
{
	struct upmu_region *r = upmu_region_of(s);

	s->stop = region_stop;
	if (!upmu_owner_is_caller(&u->owner)) {
		r->plan = &u->idle;
		r->start.flags = UPMU_F_WRONG_THREAD;
		return;
	}
	do {
		r->plan = choose_plan(u);
		if (u->head.start != upmu_region_start) {
			u->head.start(u, s);
			return;
		}
		r->start.flags = 0;
		if (!r->plan->usable || !(r->plan->calibrated || u->calibrating))
			r->start.flags = UPMU_F_NOT_COUNTING;
		if (u->software.all)
			upmu_software_begin(u, r->start.count);
	} while (!r->start.flags && !u->source->begin(r->plan, &r->start));
}
