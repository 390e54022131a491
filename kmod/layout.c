// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "assign.h"
#include "compat.h"
#include "cpu.h"
#include "event.h"
#include "layout.h"
#include "verify.h"

static const struct upmu_event_spec default_events[] = {
	{ "cycles", PERF_TYPE_HARDWARE, UPMU_FILTER_USER, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, UPMU_FILTER_USER, PERF_COUNT_HW_INSTRUCTIONS },
	{ "ref-cycles", PERF_TYPE_HARDWARE, UPMU_FILTER_USER, PERF_COUNT_HW_REF_CPU_CYCLES },
};

static u32 last_id;

static int layout_add_event(struct upmu_hw_layout *layout, const struct upmu_event_spec *event,
			    const struct pmu *driver, unsigned int cpu, enum upmu_mode mode,
			    struct upmu_extack *extack)
{
	unsigned int i = layout->config.count;
	struct upmu_hw_event encoding;
	const char *problem;
	int err = upmu_event_resolve(driver, cpu, event, &layout->code[i], &problem);

	if (err == -ENOMEM)
		return upmu_refuse_memory(extack);
	if (!err) {
		problem = upmu_pmu_ops->encode(&layout->pmu, layout->code[i], event->filter,
					       mode == UPMU_MODE_LEASES, &encoding);
	} else if (event->type == PERF_TYPE_RAW) {
		/* The back end may know better why perf would not have it. */
		const char *better = upmu_pmu_ops->encode(&layout->pmu, event->config,
							  event->filter, false, &encoding);

		if (better)
			problem = better;
	}
	if (problem)
		return upmu_refuse(extack, EOPNOTSUPP,
				   "event '%s' %s on CPU %u; 'upmu list' shows what can be counted",
				   event->name, problem, cpu);
	layout->event[i] = *event;
	layout->allowed[i] = encoding.allowed;
	layout->config.counter[i].select = encoding.select;
	layout->config.count++;
	return 0;
}

/* perf's driver knows what each generic event is on this model, so it is asked. */
static int layout_add_events(struct upmu_hw_layout *layout, const struct upmu_request_group *group,
			     unsigned int cpu, enum upmu_mode mode, struct upmu_extack *extack)
{
	const struct pmu *driver = upmu_event_driver(cpu);
	const struct upmu_event_spec *events = group->event;
	unsigned int count = group->count;

	if (IS_ERR(driver))
		return upmu_refuse_no_driver(extack, cpu, PTR_ERR(driver));
	if (!count) {
		events = default_events;
		count = upmu_pmu_ops->family == UPMU_FAMILY_INTEL ? 3 : 2;
	}
	for (unsigned int i = 0; i < count; i++) {
		int err = layout_add_event(layout, &events[i], driver, cpu, mode, extack);

		/* Of the defaults, a virtual PMU may lack all but the first. */
		if (err && (err != -EOPNOTSUPP || group->count || !i))
			return err;
	}
	return 0;
}

static bool layout_same_pmu(const struct upmu_pmu_caps *a, const struct upmu_pmu_caps *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static int layout_create(struct list_head *layouts, const struct upmu_request_group *group,
			 unsigned int first_cpu, enum upmu_mode mode, struct upmu_extack *extack)
{
	struct upmu_hw_layout *layout = kvzalloc(sizeof(*layout), GFP_KERNEL);
	unsigned int cpu;

	/* Requests have upmu_mutex too. A hotplug callback has not, but shuts them out. */
	upmu_assert_cpus_locked();
	if (!layout)
		return upmu_refuse_memory(extack);
	list_add_tail(&layout->node, layouts);
	layout->id = upmu_next_id(&last_id);
	layout->pmu = upmu_cpu(first_cpu)->hw.pmu;
	layout->all_cpus = group->all_cpus;
	for_each_cpu(cpu, group->all_cpus ? cpu_possible_mask : &group->cpus) {
		const struct upmu_cpu *cpuc = upmu_cpu(cpu);

		if (!cpuc->described || layout_same_pmu(&cpuc->hw.pmu, &layout->pmu))
			cpumask_set_cpu(cpu, &layout->cpus);
	}
	return layout_add_events(layout, group, first_cpu, mode, extack);
}

static int layout_add_group(struct list_head *layouts, const struct upmu_request_group *group,
			    enum upmu_mode mode, struct upmu_extack *extack)
{
	unsigned int cpu;

	for_each_cpu(cpu, group->all_cpus ? cpu_online_mask : &group->cpus) {
		int err;

		if (!cpu_online(cpu))
			return upmu_refuse(
				extack, EINVAL,
				"CPU %u is offline; bring it online, or choose from %*pbl", cpu,
				cpumask_pr_args(cpu_online_mask));
		if (upmu_cpu(cpu)->unusable)
			return upmu_refuse(extack, ENODEV, "%s", upmu_cpu(cpu)->unusable);
		if (upmu_cpu_layout(cpu, layouts))
			continue;
		err = layout_create(layouts, group, cpu, mode, extack);
		if (err)
			return err;
	}
	return 0;
}

static void layout_place(struct upmu_hw_layout *layout, const u8 *nr, unsigned int guard)
{
	struct upmu_hw_config *config = &layout->config;

	layout->guard = (struct upmu_counter){ .select = upmu_pmu_ops->idle_select, .nr = guard };
	for (unsigned int i = 0; i < config->count; i++) {
		struct upmu_counter *counter = &config->counter[i];
		bool fixed = layout->pmu.fixed & upmu_bit(nr[i]);

		counter->nr = nr[i];
		counter->width = fixed ? layout->pmu.fixed_width : layout->pmu.general_width;
		if (nr[i] == guard) {
			layout->guard = *counter;
			continue;
		}
		config->direct |= upmu_bit(nr[i]);
		if (counter->width == 32)
			config->narrow |= upmu_bit(nr[i]);
	}
}

static int layout_refuse_no_room(const struct upmu_hw_layout *layout, u64 usable, const char *note,
				 struct upmu_extack *extack)
{
	unsigned int cpu = cpumask_first_and(&layout->cpus, cpu_online_mask);
	u64 counters;
	u32 rivals = upmu_assign_conflict(layout->allowed, layout->config.count, usable, &counters);
	char names[200];
	size_t length = 0;

	upmu_for_each_counter(i, rivals)
		length += scnprintf(names + length, sizeof(names) - length, "%s%s",
				    length ? ", " : "", layout->event[i].name);
	if (!counters)
		return upmu_refuse(
			extack, ENOSPC,
			"event '%s' fits no counter of CPU %u%s; use 'upmu enable', or the perf source",
			names, cpu, note);
	if (layout->pmu.general & usable & ~counters)
		return upmu_refuse(
			extack, ENOSPC,
			"%s compete for only %u of the counters of CPU %u%s; name fewer of them, and measure the rest in another run",
			names, (unsigned int)hweight64(counters), cpu, note);
	return upmu_refuse(
		extack, ENOSPC,
		"%u events do not fit the %u general and %u fixed counters of CPU %u%s; name fewer, and measure the rest in another run",
		layout->config.count, (unsigned int)hweight64(layout->pmu.general & usable),
		(unsigned int)hweight64(layout->pmu.fixed & usable), cpu, note);
}

/*
 * The guard has a counter of its own if one is left over. If not, it shares one with an event: perf
 * then programs that counter on the module's behalf, and decides where its count starts.
 */
static int layout_place_syswide(struct list_head *layouts, struct upmu_extack *extack)
{
	struct upmu_hw_layout *layout;
	u8 nr[UPMU_MAX_EVENTS];

	list_for_each_entry(layout, layouts, node) {
		const struct upmu_pmu_caps *pmu = &layout->pmu;
		unsigned int count = layout->config.count;

		if (upmu_assign(layout->allowed, count, ~upmu_bit(pmu->guard), pmu->fixed, nr))
			layout_place(layout, nr, pmu->guard);
		else if (upmu_assign(layout->allowed, count, ~0ULL, pmu->fixed, nr))
			layout_place(layout, nr, pmu->shared_guard);
		else
			return layout_refuse_no_room(layout, ~0ULL, "", extack);
	}
	return 0;
}

/* A thread keeps its indexes when it moves to another type of core. */
static int layout_place_lease(struct list_head *layouts, struct upmu_extack *extack)
{
	struct upmu_hw_layout *layout, *first = list_first_entry(layouts, typeof(*first), node);
	unsigned int count = first->config.count;
	u8 nr[UPMU_MAX_EVENTS];
	u64 usable = ~0ULL;

	list_for_each_entry(layout, layouts, node) {
		if (layout->config.count != count)
			return upmu_refuse(
				extack, EINVAL,
				"the groups of a lease have different numbers of events; name the same ones for every CPU");
		usable &= (layout->pmu.general | layout->pmu.fixed) & ~upmu_bit(layout->pmu.guard);
		for (unsigned int i = 0; i < count; i++)
			first->allowed[i] &= layout->allowed[i];
	}
	if (!upmu_assign(first->allowed, count, usable, first->pmu.fixed, nr))
		return layout_refuse_no_room(first, usable, " that a lease can have", extack);
	list_for_each_entry(layout, layouts, node)
		layout_place(layout, nr, layout->pmu.guard);
	return 0;
}

int upmu_layouts_build(struct list_head *layouts, const struct upmu_genl_request *request,
		       enum upmu_mode mode, struct upmu_extack *extack)
{
	struct upmu_hw_layout *layout;
	int err = 0;

	cpus_read_lock();
	for (unsigned int i = 0; i < request->count; i++) {
		err = layout_add_group(layouts, &request->group[i], mode, extack);
		if (err)
			goto unlock;
	}
	if (mode == UPMU_MODE_LEASES)
		err = layout_place_lease(layouts, extack);
	else
		err = layout_place_syswide(layouts, extack);
	list_for_each_entry(layout, layouts, node) {
		if (err || request->dry_run)
			break;
		err = upmu_verify_prepare(layout, cpumask_first_and(&layout->cpus, cpu_online_mask),
					  extack);
	}
unlock:
	cpus_read_unlock();
	return err;
}

static void layout_destroy(struct upmu_hw_layout *layout)
{
	list_del(&layout->node);
	kvfree(layout);
}

void upmu_layouts_free(struct list_head *layouts)
{
	struct upmu_hw_layout *layout, *next;

	list_for_each_entry_safe(layout, next, layouts, node)
		layout_destroy(layout);
}

/* A raw code means something else on another type of core. */
static bool layout_suits_any_type(const struct upmu_hw_layout *layout)
{
	for (unsigned int i = 0; i < layout->config.count; i++) {
		if (layout->event[i].type == PERF_TYPE_RAW)
			return false;
	}
	return layout->all_cpus;
}

/* The lease's threads know their indexes already. */
static int layout_place_like(struct upmu_hw_layout *layout, const struct upmu_hw_layout *like)
{
	u8 nr[UPMU_MAX_EVENTS];

	for (unsigned int i = 0; i < layout->config.count; i++) {
		nr[i] = like->config.counter[i].nr;
		if (nr[i] == layout->pmu.guard || !(layout->allowed[i] & upmu_bit(nr[i])))
			return -ENOSPC;
	}
	layout_place(layout, nr, layout->pmu.guard);
	return 0;
}

static void layout_add_like(struct list_head *layouts, const struct upmu_hw_layout *like,
			    unsigned int cpu, enum upmu_mode mode)
{
	struct upmu_request_group *group = kvzalloc(sizeof(*group), GFP_KERNEL);
	struct upmu_hw_layout *layout;
	struct upmu_extack unheard;
	LIST_HEAD(new);
	int err;

	if (!group)
		return;
	group->all_cpus = true;
	group->count = like->config.count;
	memcpy(group->event, like->event, sizeof(group->event));
	if (layout_create(&new, group, cpu, mode, &unheard))
		goto free;
	layout = list_first_entry(&new, typeof(*layout), node);
	if (mode == UPMU_MODE_LEASES)
		err = layout_place_like(layout, like);
	else
		err = layout_place_syswide(&new, &unheard);
	if (err || upmu_verify_prepare(layout, cpu, &unheard))
		goto free;
	list_del(&layout->node);
	/* Other CPUs look through the list as they switch threads. */
	list_add_tail_rcu(&layout->node, layouts);
free:
	upmu_layouts_free(&new);
	kvfree(group);
}

void upmu_layouts_extend(struct list_head *layouts, unsigned int cpu, enum upmu_mode mode)
{
	const struct upmu_hw_layout *like;

	upmu_assert_cpus_locked();
	if (upmu_cpu(cpu)->unusable || upmu_cpu_layout(cpu, layouts))
		return;
	list_for_each_entry(like, layouts, node) {
		if (layout_suits_any_type(like)) {
			layout_add_like(layouts, like, cpu, mode);
			return;
		}
	}
}

static bool layout_same_counters(const struct upmu_hw_layout *a, const struct upmu_hw_layout *b)
{
	return layout_same_pmu(&a->pmu, &b->pmu) &&
	       !memcmp(&a->config, &b->config, sizeof(a->config));
}

static int layout_refuse_held(const struct upmu_hw_layout *held, unsigned int cpu,
			      struct upmu_extack *extack)
{
	static const char *const filters[] = { "", "u", "k", "uk" };
	char names[200];
	size_t length = 0;

	for (unsigned int i = 0; i < held->config.count; i++)
		length += scnprintf(names + length, sizeof(names) - length, "%s%s:%s", i ? "," : "",
				    held->event[i].name, filters[held->event[i].filter]);
	return upmu_refuse(extack, EBUSY, "CPU %u already counts %s; run 'upmu disable' first", cpu,
			   names);
}

int upmu_layouts_check_merge(const struct list_head *held, const struct list_head *more,
			     struct upmu_extack *extack)
{
	const struct upmu_hw_layout *old, *new;

	list_for_each_entry(new, more, node) {
		list_for_each_entry(old, held, node) {
			unsigned int cpu = cpumask_first_and(&old->cpus, &new->cpus);

			if (cpu < nr_cpu_ids && old->pmu.type == new->pmu.type &&
			    !layout_same_counters(old, new))
				return layout_refuse_held(old, cpu, extack);
		}
	}
	return 0;
}

static struct upmu_hw_layout *layout_find_same(struct list_head *layouts,
					       const struct upmu_hw_layout *like)
{
	struct upmu_hw_layout *layout;

	list_for_each_entry(layout, layouts, node) {
		if (layout_same_counters(layout, like))
			return layout;
	}
	return NULL;
}

void upmu_layouts_merge(struct list_head *held, struct list_head *more)
{
	struct upmu_hw_layout *new, *next;

	upmu_assert_cpus_locked();
	list_for_each_entry_safe(new, next, more, node) {
		struct upmu_hw_layout *old = layout_find_same(held, new);

		if (old) {
			cpumask_or(&old->cpus, &old->cpus, &new->cpus);
			old->all_cpus |= new->all_cpus;
			layout_destroy(new);
		} else {
			list_move_tail(&new->node, held);
		}
	}
}
