// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/delay.h>

#include "arch.h"
#include "event.h"
#include "layout.h"
#include "reserve.h"
#include "sysctl.h"
#include "verify.h"

/* Hotplug callbacks read these two, so they change with upmu_mutex held and hotplug locked. */
static LIST_HEAD(contexts);
static const struct upmu_context *syswide_ctx;
static const struct upmu_mode_ops *mode_ops;
static int hotplug_state;

/* The CPU is not held, so nothing else looks at its guard. */
static void reserve_drop_guard(struct upmu_cpu *cpuc)
{
	if (cpuc->guard)
		perf_event_release_kernel(cpuc->guard);
	cpuc->guard = NULL;
}

static int reserve_refuse_cpu(unsigned int cpu, enum upmu_cause cause, struct upmu_extack *extack)
{
	if (cause == UPMU_CAUSE_WATCHDOG)
		return upmu_refuse(
			extack, EBUSY,
			"the NMI watchdog uses a counter of CPU %u; give 'upmu enable' or 'upmu run' --stop-watchdog, or set the sysctl kernel.nmi_watchdog to 0",
			cpu);
	if (cause == UPMU_CAUSE_PERF)
		return upmu_refuse(
			extack, EBUSY,
			"a pinned perf event uses the counters of CPU %u; stop the program that opened it, or leave that CPU out",
			cpu);
	return upmu_refuse(
		extack, EIO,
		"perf would not reserve the counters of CPU %u; leave that CPU out, and see 'upmu doctor'",
		cpu);
}

static int reserve_post_guard(unsigned int cpu, const struct upmu_counter *place,
			      enum upmu_cause *cause, struct upmu_extack *extack)
{
	struct upmu_cpu *cpuc = upmu_cpu(cpu);

	reserve_drop_guard(cpuc);
	cpuc->guard = upmu_guard_create(cpu, place, cause);
	cpuc->hw.guard = *place;
	return cpuc->guard ? 0 : reserve_refuse_cpu(cpu, *cause, extack);
}

/* Gives a CPU that is not held its guard, if the layout's counters count there. */
static int reserve_prepare_cpu(unsigned int cpu, const struct upmu_hw_layout *layout,
			       enum upmu_cause *cause, struct upmu_extack *extack)
{
	int err = reserve_post_guard(cpu, &layout->test_guard, cause, extack);

	if (err)
		return err;
	upmu_cpu(cpu)->wraps_unseen = upmu_arch_wraps_unseen(cpu);
	err = upmu_verify_counters(layout, cpu, extack);
	if (err) {
		*cause = UPMU_CAUSE_UNBACKED;
		reserve_drop_guard(upmu_cpu(cpu));
		return err;
	}
	/* A guard that shares its counter with an event had to count the test's. */
	if (layout->test_guard.select != layout->guard.select)
		return reserve_post_guard(cpu, &layout->guard, cause, extack);
	return 0;
}

static void reserve_hold_cpu(unsigned int cpu)
{
	/* If perf is going to zero the counters that the guard displaced it from, it does so now. */
	upmu_arch_apply_access(cpumask_of(cpu));
	upmu_cpu_set_state(cpu, UPMU_STATE_HELD, UPMU_CAUSE_NONE);
}

static void reserve_release_cpu(unsigned int cpu, enum upmu_state state)
{
	upmu_cpu_set_state(cpu, state, UPMU_CAUSE_NONE);
	reserve_drop_guard(upmu_cpu(cpu));
}

static const struct upmu_hw_layout *reserve_wanted_layout(unsigned int cpu)
{
	const struct upmu_context *ctx;

	upmu_assert_cpus_locked();
	list_for_each_entry(ctx, &contexts, node) {
		const struct upmu_hw_layout *layout = upmu_cpu_layout(cpu, &ctx->layouts);

		if (layout)
			return layout;
	}
	return NULL;
}

/* Starts or stops machine-wide counting and access on this CPU, as syswide_ctx says. */
static void reserve_follow_syswide(void *unused)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (cpuc->unusable || cpuc->own.ctx == syswide_ctx)
		return;
	upmu_cpu_run(NULL);
	cpuc->own = (struct upmu_counts){ .ctx = syswide_ctx };
	if (syswide_ctx)
		upmu_cpu_run(&cpuc->own);
}

/* Prepares a CPU for its first context, and tries the others too, since each may need more. */
static enum upmu_cause reserve_prepare_arrival(unsigned int cpu, const struct upmu_hw_layout *first)
{
	const struct upmu_context *ctx;
	struct upmu_extack unheard;
	enum upmu_cause cause;

	if (reserve_prepare_cpu(cpu, first, &cause, &unheard))
		return cause;
	list_for_each_entry(ctx, &contexts, node) {
		const struct upmu_hw_layout *layout = upmu_cpu_layout(cpu, &ctx->layouts);

		if (layout && layout != first && upmu_verify_counters(layout, cpu, &unheard)) {
			reserve_drop_guard(upmu_cpu(cpu));
			return UPMU_CAUSE_UNBACKED;
		}
	}
	return UPMU_CAUSE_NONE;
}

/* Never fails, which would keep the CPU offline: one that cannot be reserved is marked dead. */
static int reserve_cpu_online(unsigned int cpu)
{
	const struct upmu_hw_layout *layout;
	enum upmu_cause cause = UPMU_CAUSE_NONE;
	struct upmu_context *ctx;

	if (!upmu_cpu(cpu)->described)
		smp_call_function_single(cpu, upmu_cpu_describe, NULL, 1);
	if (upmu_mode != UPMU_MODE_IDLE && upmu_arch_adopt(cpu))
		cause = UPMU_CAUSE_FAILED;
	list_for_each_entry(ctx, &contexts, node)
		upmu_layouts_extend(&ctx->layouts, cpu, upmu_mode);
	smp_call_function_single(cpu, reserve_follow_syswide, NULL, 1);
	layout = reserve_wanted_layout(cpu);
	if (layout && !cause) {
		bool promised = upmu_cpus_see_wraps(layout);

		cause = reserve_prepare_arrival(cpu, layout);
		/* Readers have been told a width that this CPU cannot keep. */
		if (promised && !upmu_cpus_see_wraps(layout))
			cause = UPMU_CAUSE_FAILED;
	}

	if (!layout)
		upmu_cpu_set_state(cpu, UPMU_STATE_FREE, UPMU_CAUSE_NONE);
	else if (cause)
		upmu_cpu_set_state(cpu, UPMU_STATE_DEAD, cause);
	else
		reserve_hold_cpu(cpu);
	return 0;
}

/* Access stays open, since threads may run here for a little longer. */
static int reserve_cpu_offline(unsigned int cpu)
{
	reserve_release_cpu(cpu, UPMU_STATE_OFFLINE);
	return 0;
}

static bool reserve_cpu_has(unsigned int cpu, const struct list_head *layouts,
			    const struct upmu_hw_layout *layout)
{
	const struct upmu_hw_layout *own = upmu_cpu_layout(cpu, layouts);

	return own && own == layout;
}

/*
 * A lease may want more counters than those that hold its CPUs already. Held CPUs are to be left
 * alone, so one is tried for each type: the caller's, which is disturbed anyway, if it will do.
 */
static int reserve_verify_held(const struct list_head *layouts, const struct cpumask *tried,
			       struct upmu_extack *extack)
{
	const struct upmu_hw_layout *layout;

	list_for_each_entry(layout, layouts, node) {
		unsigned int cpu = raw_smp_processor_id();
		int err;

		if (!reserve_cpu_has(cpu, layouts, layout))
			cpu = cpumask_first_and(&layout->cpus, cpu_online_mask);
		if (cpumask_intersects(&layout->cpus, tried) || cpu >= nr_cpu_ids ||
		    !reserve_cpu_has(cpu, layouts, layout))
			continue;
		err = upmu_verify_counters(layout, cpu, extack);
		if (err)
			return err;
	}
	return 0;
}

/* Every CPU gets its guard before any is changed, so that a failure leaves all as they were. */
static int reserve_try_cpus(struct upmu_context *ctx, struct list_head *layouts,
			    enum upmu_cause *cause, struct upmu_extack *extack)
{
	static struct cpumask guarded; /* under upmu_mutex; too large for the stack */
	unsigned int cpu;
	int err;

	cpumask_clear(&guarded);
	cpus_read_lock();
	for_each_online_cpu(cpu) {
		const struct upmu_hw_layout *layout = upmu_cpu_layout(cpu, layouts);

		err = upmu_arch_adopt(cpu);
		if (!layout || upmu_cpu(cpu)->state == UPMU_STATE_HELD)
			continue;
		if (err) {
			err = upmu_refuse_no_driver(extack, cpu, err);
			goto drop_guards;
		}
		err = reserve_prepare_cpu(cpu, layout, cause, extack);
		if (err)
			goto drop_guards;
		cpumask_set_cpu(cpu, &guarded);
	}
	err = upmu_mode == UPMU_MODE_LEASES ? reserve_verify_held(layouts, &guarded, extack) : 0;
	if (err)
		goto drop_guards;

	upmu_layouts_merge(&ctx->layouts, layouts);
	list_move_tail(&ctx->node, &contexts);
	if (upmu_mode == UPMU_MODE_MACHINE && !syswide_ctx) {
		syswide_ctx = ctx;
		on_each_cpu(reserve_follow_syswide, NULL, 1);
	}
	for_each_cpu(cpu, &guarded)
		reserve_hold_cpu(cpu);
	cpus_read_unlock();
	return 0;

drop_guards:
	for_each_cpu(cpu, &guarded)
		reserve_drop_guard(upmu_cpu(cpu));
	cpus_read_unlock();
	return err;
}

/* The watchdog is stopped only if it proves to be in the way, and only if that helps. */
static int reserve_cpus(struct upmu_context *ctx, struct list_head *layouts, bool stop_watchdog,
			struct upmu_extack *extack)
{
	enum upmu_cause cause = UPMU_CAUSE_NONE;
	bool was_stopped = upmu_watchdog_stopped();
	int err = reserve_try_cpus(ctx, layouts, &cause, extack);

	if (cause != UPMU_CAUSE_WATCHDOG || !stop_watchdog)
		return err;
	err = upmu_watchdog_stop(extack);
	if (err)
		return err;
	err = reserve_try_cpus(ctx, layouts, &cause, extack);
	if (err && !was_stopped)
		upmu_watchdog_restore();
	return err;
}

static int reserve_open_mode(const struct upmu_mode_ops *ops, struct upmu_extack *extack)
{
	int err = ops->open(extack);

	if (err)
		return err;
	err = upmu_arch_open(extack);
	if (err) {
		ops->close();
		return err;
	}
	mode_ops = ops;
	cpus_read_lock();
	upmu_mode = ops->mode;
	cpus_read_unlock();
	return 0;
}

static int reserve_close_access(void *unused)
{
	local_irq_disable();
	upmu_cpu_set_access(false);
	local_irq_enable();
	return 0;
}

static void reserve_close_unused_mode(void)
{
	unsigned int cpu;

	if (!list_empty(&contexts))
		return;
	cpus_read_lock();
	upmu_mode = UPMU_MODE_IDLE;
	/* An IPI could not close a CPU that ran a virtual CPU. A thread displaces that. */
	for_each_online_cpu(cpu) {
		if (READ_ONCE(upmu_cpu(cpu)->hw.access_open))
			smp_call_on_cpu(cpu, reserve_close_access, NULL, false);
	}
	cpus_read_unlock();
	mode_ops->close();
	upmu_arch_close();
	upmu_watchdog_restore();
}

int upmu_reserve(struct upmu_context *ctx, const struct upmu_genl_request *request,
		 const struct upmu_mode_ops *ops, struct upmu_extack *extack)
{
	struct perf_event *hold;
	LIST_HEAD(layouts);
	int err;

	lockdep_assert_held(&upmu_mutex);
	if (upmu_cpus_unusable())
		return upmu_refuse(extack, ENODEV, "%s", upmu_cpus_unusable());
	hold = upmu_event_hold_driver();
	err = upmu_layouts_build(&layouts, request, ops->mode, extack);
	if (!err && ctx)
		err = upmu_layouts_check_merge(&ctx->layouts, &layouts, extack);
	if (err || request->dry_run || WARN_ON_ONCE(!ctx))
		goto free_layouts;
	if (list_empty(&contexts))
		err = reserve_open_mode(ops, extack);
	if (err)
		goto free_layouts;
	err = upmu_arch_grant(ops->mode, extack);
	if (!err)
		err = reserve_cpus(ctx, &layouts, request->stop_watchdog, extack);
	reserve_close_unused_mode();
free_layouts:
	upmu_layouts_free(&layouts);
	if (hold)
		perf_event_release_kernel(hold);
	return err;
}

static void reserve_end_syswide(void)
{
	unsigned int cpu;

	cpus_read_lock();
	syswide_ctx = NULL;
	on_each_cpu(reserve_follow_syswide, NULL, 1);
	for_each_possible_cpu(cpu) {
		struct upmu_cpu *cpuc = upmu_cpu(cpu);

		if (cpu_online(cpu))
			continue;
		cpuc->counts = NULL;
		cpuc->own.ctx = NULL;
		cpuc->hw.access_open = false;
	}
	cpus_read_unlock();
}

void upmu_release(struct upmu_context *ctx, unsigned int grace_ms)
{
	unsigned int cpu;

	lockdep_assert_held(&upmu_mutex);
	cpus_read_lock();
	list_del_init(&ctx->node);
	for_each_online_cpu(cpu) {
		if (upmu_cpu(cpu)->state != UPMU_STATE_FREE && !reserve_wanted_layout(cpu))
			reserve_release_cpu(cpu, UPMU_STATE_FREE);
	}
	cpus_read_unlock();
	if (grace_ms)
		msleep(grace_ms);
	if (ctx == syswide_ctx)
		reserve_end_syswide();
	reserve_close_unused_mode();
}

static bool reserve_is_held(int cpu, void *cpus)
{
	return cpumask_test_cpu(cpu, cpus) && upmu_cpu(cpu)->state == UPMU_STATE_HELD;
}

static void reserve_audit_cpu(void *unused)
{
	upmu_cpu_audit(true);
	upmu_cpu_refresh();
}

void upmu_reserve_audit(const struct cpumask *cpus)
{
	lockdep_assert_held(&upmu_mutex);
	cpus_read_lock();
	on_each_cpu_cond(reserve_is_held, reserve_audit_cpu, (void *)cpus, true);
	cpus_read_unlock();
}

int upmu_context_init(struct upmu_context *ctx, u32 lease, struct upmu_extack *extack)
{
	INIT_LIST_HEAD(&ctx->node);
	INIT_LIST_HEAD(&ctx->layouts);
	ctx->page = upmu_page_create(lease);
	return ctx->page ? 0 : upmu_refuse_memory(extack);
}

void upmu_context_destroy(struct upmu_context *ctx)
{
	upmu_layouts_free(&ctx->layouts);
	upmu_page_put(ctx->page);
}

int upmu_reserve_init(void)
{
	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "upmu:online", reserve_cpu_online,
					  reserve_cpu_offline);
	return min(hotplug_state, 0);
}

void upmu_reserve_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
