// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "assign.h"
#include "cpu.h"
#include "layout.h"
#include "event.h"

static const struct upmu_event default_events[] = {
	{ "cycles", PERF_TYPE_HARDWARE, UPMU_FILTER_USER, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, UPMU_FILTER_USER, PERF_COUNT_HW_INSTRUCTIONS },
	{ "ref-cycles", PERF_TYPE_HARDWARE, UPMU_FILTER_USER, PERF_COUNT_HW_REF_CPU_CYCLES },
};

static u32 last_id; /* under upmu_mutex */

static int add_event(struct upmu_layout *layout, const struct upmu_event *event,
		     const struct pmu *driver, unsigned int cpu, enum upmu_mode mode,
		     struct upmu_refusal *why)
{
	unsigned int i = layout->program.count;
	struct upmu_encoding encoding;
	const char *problem;
	int err = upmu_perf_resolve(driver, cpu, event, &layout->code[i], &problem);

	if (err == -ENOMEM)
		return upmu_refuse_memory(why);
	if (!err)
		problem = upmu_backend->encode(&layout->pmu, layout->code[i], event->filter,
					       mode == UPMU_MODE_LEASES, &encoding);
	/* The back end may know better why perf would not have it. */
	else if (event->type == PERF_TYPE_RAW)
		problem =
			upmu_backend->encode(&layout->pmu, event->config, event->filter, false, &encoding) ?:
				problem;
	if (err && !problem)
		problem = "does not exist";
	if (problem)
		return upmu_refuse(why, EOPNOTSUPP,
				   "event '%s' %s on CPU %u; 'upmu list' shows what can be counted",
				   event->name, problem, cpu);
	layout->event[i] = *event;
	layout->allowed[i] = encoding.allowed;
	layout->program.counter[i].select = encoding.select;
	layout->program.count++;
	return 0;
}

/* perf's driver knows what each generic event is on this model, so it is asked. */
static int add_events(struct upmu_layout *layout, const struct upmu_group *group, unsigned int cpu,
		      enum upmu_mode mode, struct upmu_refusal *why)
{
	const struct pmu *driver = upmu_perf_driver(cpu);
	unsigned int defaults = upmu_backend->family == UPMU_FAMILY_INTEL ? 3 : 2;

	if (IS_ERR(driver))
		return upmu_refuse_no_driver(why, cpu, PTR_ERR(driver));
	layout->no_interrupt = driver->capabilities & PERF_PMU_CAP_NO_INTERRUPT;
	for (unsigned int i = 0; i < (group->count ?: defaults); i++) {
		const struct upmu_event *event =
			group->count ? &group->event[i] : &default_events[i];
		int err = add_event(layout, event, driver, cpu, mode, why);

		/* Of the defaults, a virtual PMU may lack all but the first. */
		if (err && (err != -EOPNOTSUPP || group->count || !i))
			return err;
	}
	return 0;
}

static bool same_pmu(const struct upmu_pmu *a, const struct upmu_pmu *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static bool covered(const struct list_head *layouts, unsigned int cpu)
{
	return upmu_layouts_find(layouts, cpu, upmu_core(cpu)->hw.pmu.type);
}

static int add_layout(struct list_head *layouts, const struct upmu_group *group,
		      unsigned int first_cpu, enum upmu_mode mode, struct upmu_refusal *why)
{
	struct upmu_layout *layout = kvzalloc(sizeof(*layout), GFP_KERNEL);
	unsigned int cpu;

	if (!layout)
		return upmu_refuse_memory(why);
	list_add_tail(&layout->node, layouts);
	layout->id = ++last_id ?: ++last_id;
	layout->pmu = upmu_core(first_cpu)->hw.pmu;
	for_each_cpu(cpu, group->all_cpus ? cpu_possible_mask : &group->cpus) {
		const struct upmu_core *core = upmu_core(cpu);

		if (!core->described || same_pmu(&core->hw.pmu, &layout->pmu))
			cpumask_set_cpu(cpu, &layout->cpus);
	}
	return add_events(layout, group, first_cpu, mode, why);
}

static int add_group(struct list_head *layouts, const struct upmu_group *group, enum upmu_mode mode,
		     struct upmu_refusal *why)
{
	unsigned int cpu;

	for_each_cpu(cpu, group->all_cpus ? cpu_online_mask : &group->cpus) {
		int err;

		if (!cpu_online(cpu))
			return upmu_refuse(
				why, EINVAL,
				"CPU %u is offline; bring it online, or choose from %*pbl", cpu,
				cpumask_pr_args(cpu_online_mask));
		if (upmu_core(cpu)->unusable)
			return upmu_refuse(why, ENODEV, "%s", upmu_core(cpu)->unusable);
		err = covered(layouts, cpu) ? 0 : add_layout(layouts, group, cpu, mode, why);
		if (err)
			return err;
	}
	return 0;
}

static void place(struct upmu_layout *layout, const u8 *nr, unsigned int lock)
{
	struct upmu_program *program = &layout->program;

	layout->lock = (struct upmu_counter){ .select = upmu_backend->idle_select, .nr = lock };
	for (unsigned int i = 0; i < program->count; i++) {
		struct upmu_counter *counter = &program->counter[i];
		bool fixed = layout->pmu.fixed & upmu_bit(nr[i]);

		counter->nr = nr[i];
		counter->width = fixed ? layout->pmu.fixed_width : layout->pmu.general_width;
		if (nr[i] == lock) {
			layout->lock = *counter;
			continue;
		}
		program->direct |= upmu_bit(nr[i]);
		if (counter->width == 32)
			program->narrow |= upmu_bit(nr[i]);
	}
}

static int refuse_no_room(const struct upmu_layout *layout, u64 usable, const char *note,
			  struct upmu_refusal *why)
{
	unsigned int cpu = cpumask_first_and(&layout->cpus, cpu_online_mask);
	u64 counters;
	u32 rivals =
		upmu_assign_conflict(layout->allowed, layout->program.count, usable, &counters);
	char names[200];
	size_t length = 0;

	upmu_for_each_counter(i, rivals)
		length += scnprintf(names + length, sizeof(names) - length, "%s%s",
				    length ? ", " : "", layout->event[i].name);
	if (!counters)
		return upmu_refuse(
			why, ENOSPC,
			"event '%s' fits no counter of CPU %u%s; use 'upmu enable', or the perf source",
			names, cpu, note);
	if (layout->pmu.general & usable & ~counters)
		return upmu_refuse(
			why, ENOSPC,
			"%s compete for only %u of the counters of CPU %u%s; name fewer of them, and measure the rest in another run",
			names, (unsigned int)hweight64(counters), cpu, note);
	return upmu_refuse(
		why, ENOSPC,
		"%u events do not fit the %u general and %u fixed counters of CPU %u%s; name fewer, and measure the rest in another run",
		layout->program.count, (unsigned int)hweight64(layout->pmu.general & usable),
		(unsigned int)hweight64(layout->pmu.fixed & usable), cpu, note);
}

/*
 * The lock has a counter of its own if one is left over. If not, it shares one with an event: perf
 * then programs that counter on the module's behalf, and decides where its count starts.
 */
static int place_machine_wide(struct upmu_layout *layout, struct upmu_refusal *why)
{
	const struct upmu_pmu *pmu = &layout->pmu;
	unsigned int count = layout->program.count;
	u8 nr[UPMU_MAX_EVENTS];

	if (upmu_assign(layout->allowed, count, ~upmu_bit(pmu->lock), pmu->fixed, nr))
		place(layout, nr, pmu->lock);
	else if (upmu_assign(layout->allowed, count, ~0ULL, pmu->fixed, nr))
		place(layout, nr, pmu->shared_lock);
	else
		return refuse_no_room(layout, ~0ULL, "", why);
	return 0;
}

/* A thread keeps its indexes when it moves to another type of core. */
static int place_lease(struct list_head *layouts, struct upmu_refusal *why)
{
	struct upmu_layout *layout, *first = list_first_entry(layouts, typeof(*first), node);
	unsigned int count = first->program.count;
	u8 nr[UPMU_MAX_EVENTS];
	u64 usable = ~0ULL;

	list_for_each_entry(layout, layouts, node) {
		if (layout->program.count != count)
			return upmu_refuse(
				why, EINVAL,
				"the groups of a lease have different numbers of events; name the same ones for every CPU");
		usable &= (layout->pmu.general | layout->pmu.fixed) & ~upmu_bit(layout->pmu.lock);
		for (unsigned int i = 0; i < count; i++)
			first->allowed[i] &= layout->allowed[i];
	}
	if (!upmu_assign(first->allowed, count, usable, first->pmu.fixed, nr))
		return refuse_no_room(first, usable, " that a lease can have", why);
	list_for_each_entry(layout, layouts, node)
		place(layout, nr, layout->pmu.lock);
	return 0;
}

static int build(struct list_head *layouts, const struct upmu_request *request, enum upmu_mode mode,
		 struct upmu_refusal *why)
{
	struct upmu_layout *layout;
	int err = 0;

	for (unsigned int i = 0; !err && i < request->count; i++)
		err = add_group(layouts, &request->group[i], mode, why);
	if (!err && mode == UPMU_MODE_LEASES)
		return place_lease(layouts, why);
	list_for_each_entry(layout, layouts, node) {
		if (!err)
			err = place_machine_wide(layout, why);
	}
	return err;
}

int upmu_layouts_build(struct list_head *layouts, const struct upmu_request *request,
		       enum upmu_mode mode, struct upmu_refusal *why)
{
	int err;

	if (upmu_cores_unusable())
		return upmu_refuse(why, ENODEV, "%s", upmu_cores_unusable());
	cpus_read_lock();
	err = build(layouts, request, mode, why);
	cpus_read_unlock();
	if (err)
		upmu_layouts_free(layouts);
	return err;
}

static void destroy(struct upmu_layout *layout)
{
	list_del(&layout->node);
	kvfree(layout);
}

void upmu_layouts_free(struct list_head *layouts)
{
	struct upmu_layout *layout, *next;

	list_for_each_entry_safe(layout, next, layouts, node)
		destroy(layout);
}

static bool same_counters(const struct upmu_layout *a, const struct upmu_layout *b)
{
	return same_pmu(&a->pmu, &b->pmu) && !memcmp(&a->program, &b->program, sizeof(a->program));
}

static int refuse_held(const struct upmu_layout *held, unsigned int cpu, struct upmu_refusal *why)
{
	static const char *const filters[] = { "", "u", "k", "uk" };
	char names[200];
	size_t length = 0;

	for (unsigned int i = 0; i < held->program.count; i++)
		length += scnprintf(names + length, sizeof(names) - length, "%s%s:%s", i ? "," : "",
				    held->event[i].name, filters[held->event[i].filter]);
	return upmu_refuse(why, EBUSY, "CPU %u already counts %s; run 'upmu disable' first", cpu,
			   names);
}

int upmu_layouts_check_merge(const struct list_head *held, const struct list_head *more,
			     struct upmu_refusal *why)
{
	const struct upmu_layout *old, *new;

	list_for_each_entry(new, more, node) {
		list_for_each_entry(old, held, node) {
			unsigned int cpu = cpumask_first_and(&old->cpus, &new->cpus);

			if (cpu < nr_cpu_ids && old->pmu.type == new->pmu.type &&
			    !same_counters(old, new))
				return refuse_held(old, cpu, why);
		}
	}
	return 0;
}

static struct upmu_layout *find_same(struct list_head *layouts, const struct upmu_layout *like)
{
	struct upmu_layout *layout;

	list_for_each_entry(layout, layouts, node) {
		if (same_counters(layout, like))
			return layout;
	}
	return NULL;
}

void upmu_layouts_merge(struct list_head *held, struct list_head *more)
{
	struct upmu_layout *new, *next;

	list_for_each_entry_safe(new, next, more, node) {
		struct upmu_layout *old = find_same(held, new);

		if (old) {
			cpumask_or(&old->cpus, &old->cpus, &new->cpus);
			destroy(new);
		} else {
			list_move_tail(&new->node, held);
		}
	}
}
