// SPDX-License-Identifier: MIT
/*
 * What a region costs itself is measured once per group, on empty regions that take the caller's
 * own path. That relies on tail calls between the start functions: see build.mk.
 */
#include <string.h>
#include <sys/param.h>

#include "known.h"
#include "region.h"
#include "source/software.h"
#include "wrap.h"

#define CALIBRATION_SAMPLES 32
#define CALIBRATION_TRIES 256
#define KNOWN_LOOP_TRIES 8
#define FEW_ROUNDS 32

/* With these flags the count is a true one, though of more than the region. */
#define KEEPS_VALUE UPMU_F_PREEMPTED

static inline void invalidate_events(struct upmu_sample *s, uint32_t events, uint32_t flag)
{
	if (!events)
		return;
	s->flags |= flag;
	s->invalid |= events;
	if (flag & ~KEEPS_VALUE)
		upmu_for_each_event(i, events)
			s->value[i] = UPMU_INVALID;
}

static uint64_t known_least(const struct upmu_group *group, unsigned int i)
{
	return upmu_known_least(&group->u->events.event[i], group->type);
}

/* The hardware's counts over some rounds of the known loop. False if they were disturbed. */
static bool count_rounds(const struct upmu_group *group, uint64_t rounds, uint64_t *value)
{
	const struct upmu_source_ops *source = group->u->source;
	struct upmu_snapshot start, stop;

	start.flags = 0;
	stop.flags = 0;
	if (!source->begin(group, &start) || start.flags)
		return false;
	upmu_known_loop(rounds);
	source->end(group, &stop);
	return !(source->settle(group, &start, &stop, value) & ~KEEPS_VALUE);
}

/*
 * The events that cannot be trusted, after a run of the known loop. Once one counter has failed,
 * that is every event which the loop does not show to count.
 */
static __attribute__((noinline)) uint32_t find_dead(const struct upmu_group *group)
{
	uint64_t value[UPMU_MAX_EVENTS];
	uint32_t dead = 0;

	for (int tries = 0; group->known && tries < KNOWN_LOOP_TRIES; tries++) {
		if (!count_rounds(group, UPMU_KNOWN_ROUNDS, value))
			continue;
		dead = 0;
		upmu_for_each_event(i, group->u->hardware)
			if (!upmu_known_proves(known_least(group, i), value[i]))
				dead |= 1U << i;
		if (!(dead & group->known))
			return 0;
	}
	return dead;
}

/* The readings alone advance a known event by about its overhead, unless its counter is gone. */
static inline bool looks_stopped(const struct upmu_group *group, int i, uint64_t count)
{
	return count < (group->overhead[i] + 1) / 2 && group->known >> i & 1;
}

/* A long region may have counted well until a hypervisor took the counter back. */
static __attribute__((noinline)) bool stopped_since(const struct upmu_group *group)
{
	uint64_t value[UPMU_MAX_EVENTS];

	if (!group->known || !count_rounds(group, FEW_ROUNDS, value))
		return false;
	upmu_for_each_event(i, group->known)
		if (looks_stopped(group, i, value[i]))
			return true;
	return false;
}

static void settle_hardware(struct upmu_sample *s, const struct upmu_snapshot *stop)
{
	const struct upmu_region *r = upmu_region_of(s);
	const struct upmu_group *group = r->group;
	const struct upmu *u = group->u;
	uint32_t flags, dead = group->dead;
	bool suspect = false;

	if (r->start.flags) {
		invalidate_events(s, u->hardware, r->start.flags);
		return;
	}
	flags = u->source->settle(group, &r->start, stop, s->value);
	if (!(flags & ~(KEEPS_VALUE | UPMU_F_WRAPPED))) {
		upmu_for_each_event(i, u->hardware) {
			uint64_t count = s->value[i];

			if (count == UPMU_INVALID) {
				invalidate_events(s, 1U << i, UPMU_F_WRAPPED);
			} else if (count >= group->overhead[i]) {
				s->value[i] = count - group->overhead[i];
			} else {
				s->value[i] = 0;
				suspect |= looks_stopped(group, i, count);
			}
		}
		if (suspect ||
		    (stop->ticks - r->start.ticks >= group->short_ticks && stopped_since(group)))
			dead |= find_dead(group);
	}
	if (flags & ~UPMU_F_WRAPPED)
		invalidate_events(s, u->hardware, flags & ~UPMU_F_WRAPPED);
	invalidate_events(s, dead & ~u->missing, UPMU_F_NOT_COUNTING);
}

uint32_t upmu_region_finish(struct upmu_sample *s, const struct upmu_snapshot *stop)
{
	const struct upmu_region *r = upmu_region_of(s);
	const struct upmu *u = r->group->u;

	s->flags = 0;
	s->invalid = 0;
	if (stop->flags & UPMU_F_WRONG_THREAD) {
		invalidate_events(s, upmu_handle_all(u), UPMU_F_WRONG_THREAD);
		return s->flags;
	}
	if (u->hardware)
		settle_hardware(s, stop);
	upmu_for_each_event(i, u->software.all) {
		/* Even ticks can step back, between cores whose TSCs disagree. */
		if (stop->count[i] == UPMU_INVALID || stop->count[i] < r->start.count[i])
			invalidate_events(s, 1U << i, UPMU_F_NOT_COUNTING);
		else
			s->value[i] = upmu_wrap_less(stop->count[i] - r->start.count[i],
						     r->group->overhead[i]);
	}
	invalidate_events(s, u->missing, UPMU_F_MISSING);
	return s->flags;
}

static uint32_t region_stop(struct upmu_sample *s)
{
	const struct upmu_region *r = upmu_region_of(s);
	const struct upmu *u = r->group->u;
	struct upmu_snapshot stop;

	stop.flags = 0;
	if (r->start.flags & UPMU_F_WRONG_THREAD || !upmu_owner_is_caller(&u->owner)) {
		stop.flags = UPMU_F_WRONG_THREAD;
	} else {
		if (!r->start.flags && u->hardware)
			u->source->end(r->group, &stop);
		if (u->software.all)
			upmu_software_end(u, stop.count);
	}
	return upmu_region_finish(s, &stop);
}

static void check_counters(struct upmu_group *group)
{
	upmu_for_each_event(i, group->u->hardware)
		if (known_least(group, i))
			group->known |= 1U << i;
	group->dead = find_dead(group);
	group->known &= ~group->dead;
	if (group->dead)
		group->fast_start = NULL;
}

static __attribute__((noinline)) uint32_t empty_region(struct upmu *u, struct upmu_sample *s)
{
	upmu_start(u, s);
	return upmu_stop(u, s);
}

static __attribute__((noinline)) void calibrate_group(struct upmu *u, struct upmu_group *group)
{
	uint32_t events = u->software.all | (group->usable ? u->hardware : 0);
	uint64_t least[UPMU_MAX_EVENTS];
	struct upmu_sample s;
	int samples = 0;

	memset(least, 0xff, sizeof(least));
	if (group->usable)
		group->short_ticks = (uint64_t)(UPMU_SHORT_SECONDS * upmu_tick_rate());
	u->calibrating = true;
	for (int tries = 0; tries < CALIBRATION_TRIES && samples < CALIBRATION_SAMPLES; tries++) {
		empty_region(u, &s);
		if (upmu_region_of(&s)->group != group || s.invalid & events)
			continue;
		samples++;
		upmu_for_each_event(i, events)
			least[i] = MIN(least[i], s.value[i]);
	}
	u->calibrating = false;
	if (!samples)
		return;
	upmu_for_each_event(i, events) {
		group->overhead[i] = least[i];
		if (i < UPMU_FAST_EVENTS)
			group->lanes[i / 4].overhead[i % 4] = least[i];
	}
	if (group->usable)
		check_counters(group);
	group->calibrated = true;
}

static inline void use_group(struct upmu *u, struct upmu_group *group)
{
	/* upmu_read() keeps its last counters on a core that has none. */
	if (group->usable && group != u->group) {
		u->source->adopt(u, group);
		upmu_for_each_event(i, u->missing)
			u->head.mask[i] = 0;
	}
	u->group = group;
	u->head.start = upmu_region_start;
	if (group->fast_start && (group->calibrated || u->calibrating))
		u->head.start = group->fast_start;
}

static inline struct upmu_group *choose_group(struct upmu *u)
{
	struct upmu_group *group = u->hardware ? u->source->select(u) : &u->idle;

	if (!group->calibrated && !u->calibrating)
		calibrate_group(u, group);
	use_group(u, group);
	return group;
}

void upmu_region_prepare(struct upmu *u)
{
	for (struct upmu_group *group = u->groups; group; group = group->next)
		if (group->usable)
			use_group(u, group);
	choose_group(u);
}

void upmu_region_start(struct upmu *u, struct upmu_sample *s)
{
	struct upmu_region *r = upmu_region_of(s);

	s->stop = region_stop;
	if (!upmu_owner_is_caller(&u->owner)) {
		r->group = &u->idle;
		r->start.flags = UPMU_F_WRONG_THREAD;
		return;
	}
	do {
		r->group = choose_group(u);
		if (u->head.start != upmu_region_start) {
			u->head.start(u, s);
			return;
		}
		r->start.flags = 0;
		if (!r->group->usable || !(r->group->calibrated || u->calibrating))
			r->start.flags = UPMU_F_NOT_COUNTING;
		if (u->software.all)
			upmu_software_begin(u, r->start.count);
	} while (!r->start.flags && !u->source->begin(r->group, &r->start));
}
