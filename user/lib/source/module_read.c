// SPDX-License-Identifier: MIT
/* Reading the module's counters, and checking them against the status page. */
#include "lib/flags.h"
#include "lib/wrap.h"
#include "module.h"
#include "slot.h"

/* Only counters of this width have their wraps recorded in the status page. */
#define EXTENDED_WIDTH 32
/* An overflow interrupt arrives well within this time. */
#define INTERRUPT_SECONDS 50e-6

static struct upmu_group *select_group(struct upmu *u)
{
	struct upmu_snapshot now;

	upmu_slot_read_state(u, &now);
	return now.slot.state.layout ? upmu_module_group(u, now.slot.state.layout) : &u->idle;
}

static inline void read_counters(const struct upmu_group *group, uint64_t *count)
{
	upmu_fence();
	upmu_for_each_event(i, group->u->hardware) {
		count[i] = upmu_raw(group->index[i]);
		upmu_fence();
	}
}

/* False, rather than a fault, if the thread is no longer on that CPU. */
static bool read_on_cpu(const struct upmu_group *group, uint32_t cpu, uint32_t events,
			uint64_t *count)
{
	volatile struct rseq *rseq = group->u->owner.rseq;

	upmu_fence();
	upmu_for_each_event(i, events) {
		if (!upmu_raw_if(rseq, &rseq->cpu_id_start, cpu, group->index[i], &count[i]))
			return false;
		upmu_fence();
	}
	return true;
}

static bool module_begin(const struct upmu_group *group, struct upmu_snapshot *start)
{
	upmu_slot_read(group->u, start);
	if (start->slot.state.layout != group->layout)
		return false;
	if (group->restartable)
		return read_on_cpu(group, start->cpu, group->u->hardware, start->count);
	read_counters(group, start->count);
	return true;
}

static void module_end(const struct upmu_group *group, struct upmu_snapshot *stop)
{
	const struct upmu *u = group->u;
	uint32_t cpu = upmu_owner_cpu(&u->owner);
	bool counting = upmu_slot_of(u, cpu)->layout == group->layout;
	/* Then that was another thread's slot, and a retry would be counted. */
	bool moved = upmu_owner_cpu(&u->owner) != cpu;
	uint32_t safe = counting | moved;

	/* Keeps the compiler from giving the two cases paths of their own. */
	__asm__ __volatile__("" : "+r"(safe));
	if (safe && !group->restartable)
		read_counters(group, stop->count);
	else if (!counting || !read_on_cpu(group, cpu, u->hardware, stop->count))
		stop->flags = UPMU_F_NOT_COUNTING;
	upmu_slot_read_state(u, stop);
}

static uint32_t module_flags(const struct upmu *u, const struct upmu_snapshot *start,
			     const struct upmu_snapshot *stop)
{
	if (u->scope == UPMU_SCOPE_THREAD)
		return upmu_flags_lease(start, stop);
	return upmu_flags_machine(
		start, stop,
		start->cpu == stop->cpu ||
			upmu_topology_type_of(upmu_topology(), start->cpu) ==
				upmu_topology_type_of(upmu_topology(), stop->cpu));
}

static struct upmu_wrap_reading reading_at(const struct upmu_group *group,
					   const struct upmu_snapshot *snapshot, int i)
{
	return (struct upmu_wrap_reading){
		.raw = snapshot->count[i],
		.base = snapshot->slot.base[group->place[i]],
		.age = snapshot->ticks - snapshot->slot.state.stamp,
	};
}

/* Takes event i again, together with its base. Returns flags. */
static uint32_t read_again(const struct upmu_group *group, const struct upmu_snapshot *start, int i,
			   struct upmu_wrap_reading *reading)
{
	struct upmu_snapshot now;

	now.flags = 0;
	do {
		uint32_t flags;

		upmu_slot_read(group->u, &now);
		flags = module_flags(group->u, start, &now) & ~UPMU_F_PREEMPTED;
		if (flags)
			return flags;
		upmu_fence();
		if (!group->restartable)
			now.count[i] = upmu_raw(group->index[i]);
		else if (!read_on_cpu(group, now.cpu, 1U << i, now.count))
			return UPMU_F_MIGRATED;
		upmu_fence();
	} while (!upmu_slot_unchanged(group->u, &now));
	*reading = reading_at(group, &now, i);
	return 0;
}

/* A reading whose base has every wrap so far. Returns flags. */
static uint32_t read_settled(const struct upmu_group *group, const struct upmu_snapshot *start,
			     int i, struct upmu_wrap_reading *reading)
{
	const uint64_t mask = upmu_wrap_mask(EXTENDED_WIDTH);
	uint32_t flags = read_again(group, start, i, reading);

	while (!flags && upmu_wrap_in_doubt(reading, mask, group->lap[i])) {
		uint64_t until = upmu_ticks() + (uint64_t)(upmu_tick_rate() * INTERRUPT_SECONDS);
		uint64_t before = reading->raw & mask;

		while (upmu_ticks() < until)
			;
		flags = read_again(group, start, i, reading);
		/* No new wrap, and any earlier one has had its interrupt. */
		if ((reading->raw & mask) >= before)
			break;
	}
	return flags;
}

/* For a region so long that the counter may have come all the way round. Returns flags. */
static uint32_t long_total(const struct upmu_group *group, const struct upmu_snapshot *start,
			   const struct upmu_snapshot *stop, int i, uint64_t *total)
{
	struct upmu_wrap_reading first = reading_at(group, start, i), after;

	if (group->width[i] == EXTENDED_WIDTH) {
		uint32_t flags = read_settled(group, start, i, &after);

		if (flags || upmu_wrap_total(&first, stop->count[i], &after,
					     upmu_wrap_mask(EXTENDED_WIDTH), group->lap[i], total))
			return flags;
	}
	*total = UPMU_INVALID;
	return UPMU_F_WRAPPED;
}

static uint32_t module_settle(const struct upmu_group *group, const struct upmu_snapshot *start,
			      const struct upmu_snapshot *stop, uint64_t *value)
{
	uint32_t flags = module_flags(group->u, start, stop);
	/* A thread that moved may find the ticks a little behind. */
	uint64_t elapsed = upmu_wrap_less(stop->ticks, start->ticks);

	if (flags & ~UPMU_F_PREEMPTED)
		return flags;
	upmu_for_each_event(i, group->u->hardware) {
		value[i] = (stop->count[i] - start->count[i]) & upmu_wrap_mask(group->width[i]);
		if (elapsed >= group->lap[i])
			flags |= long_total(group, start, stop, i, &value[i]);
	}
	return flags;
}

/* upmu_read() of a counter that some cores lack: from the layout of the caller's core, if any. */
static uint64_t read_where_counted(const struct upmu *u, int i)
{
	uint64_t count[UPMU_MAX_EVENTS];
	const struct upmu_group *group;
	uint32_t cpu;

	if (!upmu_owner_is_caller(&u->owner))
		return UPMU_INVALID;
	do {
		cpu = upmu_owner_cpu(&u->owner);
		group = upmu_module_known_group(u, upmu_slot_of(u, cpu)->layout);
		if (!group || !group->usable) {
			/* Or upmu_delta() of two such reads would be 0. */
			u->group->u->head.mask[i] = 0;
			return UPMU_INVALID;
		}
	} while (!read_on_cpu(group, cpu, 1U << i, count));
	if (!(u->missing >> i & 1))
		group->u->head.mask[i] = upmu_wrap_mask(group->width[i]);
	return count[i];
}

static void module_adopt(struct upmu *u, const struct upmu_group *group)
{
	upmu_for_each_event(i, u->hardware) {
		u->index[i] = group->index[i];
		u->head.index[i] = group->restartable ? UINT32_MAX : group->index[i];
		u->head.read[i] =
			group->restartable ? read_where_counted : upmu_raw_reader(group->index[i]);
		u->head.mask[i] = upmu_wrap_mask(group->width[i]);
	}
}

const struct upmu_source_ops upmu_module_source = {
	.id = UPMU_SOURCE_MODULE,
	.open = upmu_module_open,
	.close = upmu_module_close,
	.select = select_group,
	.begin = module_begin,
	.end = module_end,
	.settle = module_settle,
	.adopt = module_adopt,
};
