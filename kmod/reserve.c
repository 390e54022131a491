// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/delay.h>

#include "arch.h"
#include "reserve.h"
#include "lock.h"
#include "event.h"
#include "watchdog.h"

DEFINE_MUTEX(upmu_mutex);

static LIST_HEAD(claims);
static const struct upmu_context *public_claim; /* machine-wide mode's */
static int hotplug_state;

struct transition {
	enum upmu_state state;
	enum upmu_cause cause;
};

static void do_transition(void *data)
{
	const struct transition *to = data;

	upmu_cpu_set_state(to->state, to->cause);
}

static void set_state(unsigned int cpu, enum upmu_state state, enum upmu_cause cause)
{
	struct transition to = { state, cause };

	smp_call_function_single(cpu, do_transition, &to, 1);
}

static void unlock_core(struct upmu_cpu *cpuc)
{
	if (cpuc->guard)
		perf_event_release_kernel(cpuc->guard);
	cpuc->guard = NULL;
}

/* The core is not held, so nothing else looks at its guard. */
static enum upmu_cause lock_core(unsigned int cpu, const struct upmu_hw_layout *layout)
{
	struct upmu_cpu *cpuc = upmu_cpu(cpu);
	struct perf_event *guard;
	enum upmu_cause cause;

	unlock_core(cpuc);
	guard = upmu_guard_create(cpu, &layout->guard, &cause);
	if (IS_ERR(guard))
		return cause;
	cpuc->guard = guard;
	cpuc->hw.guard = layout->guard;
	return UPMU_CAUSE_NONE;
}

static void take_core(unsigned int cpu)
{
	upmu_arch_locked(cpu);
	set_state(cpu, UPMU_STATE_HELD, UPMU_CAUSE_NONE);
}

static void release_core(unsigned int cpu, enum upmu_state state)
{
	set_state(cpu, state, UPMU_CAUSE_NONE);
	unlock_core(upmu_cpu(cpu));
}

static const struct upmu_hw_layout *layout_of(const struct list_head *layouts, unsigned int cpu)
{
	const struct upmu_cpu *cpuc = upmu_cpu(cpu);

	return cpuc->unusable ? NULL : upmu_layouts_find(layouts, cpu, cpuc->hw.pmu.type);
}

static const struct upmu_hw_layout *wanted(unsigned int cpu)
{
	const struct upmu_context *ctx;

	list_for_each_entry(ctx, &claims, node) {
		const struct upmu_hw_layout *layout = layout_of(&ctx->layouts, cpu);

		if (layout)
			return layout;
	}
	return NULL;
}

/* Starts or stops machine-wide counting and access on this CPU, as public_claim says. */
static void follow_public_claim(void *unused)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (cpuc->unusable || cpuc->own.ctx == public_claim)
		return;
	upmu_cpu_run(NULL);
	cpuc->own = (struct upmu_counts){ .ctx = public_claim };
	if (public_claim)
		upmu_cpu_run(&cpuc->own);
}

static void describe(void *unused)
{
	upmu_cpu_describe();
}

static int cpu_arrives(unsigned int cpu)
{
	const struct upmu_hw_layout *layout;
	enum upmu_cause cause = UPMU_CAUSE_NONE;

	if (!upmu_cpu(cpu)->described)
		smp_call_function_single(cpu, describe, NULL, 1);
	if (upmu_mode != UPMU_MODE_IDLE && upmu_arch_adopt(cpu))
		cause = UPMU_CAUSE_FAILED;
	smp_call_function_single(cpu, follow_public_claim, NULL, 1);
	layout = wanted(cpu);
	if (layout && !cause)
		cause = lock_core(cpu, layout);

	if (!layout)
		set_state(cpu, UPMU_STATE_FREE, UPMU_CAUSE_NONE);
	else if (cause)
		set_state(cpu, UPMU_STATE_DEAD, cause);
	else
		take_core(cpu);
	return 0;
}

/* Access stays open, since threads may run here for a little longer. */
static int cpu_departs(unsigned int cpu)
{
	release_core(cpu, UPMU_STATE_OFFLINE);
	return 0;
}

static int refuse_lock(unsigned int cpu, enum upmu_cause cause, struct upmu_extack *extack)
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

/* Locks the layouts' CPUs that are not held, and lists them. On failure it leaves none locked. */
static int lock_cores(const struct list_head *layouts, struct cpumask *locked,
		      enum upmu_cause *cause, struct upmu_extack *extack)
{
	unsigned int cpu;
	int err = 0;

	cpumask_clear(locked);
	for_each_online_cpu(cpu) {
		const struct upmu_hw_layout *layout = layout_of(layouts, cpu);
		int adopted = upmu_arch_adopt(cpu);

		if (!layout || upmu_cpu(cpu)->state == UPMU_STATE_HELD)
			continue;
		if (adopted) {
			err = upmu_refuse_no_driver(extack, cpu, adopted);
			break;
		}
		*cause = lock_core(cpu, layout);
		if (*cause) {
			err = refuse_lock(cpu, *cause, extack);
			break;
		}
		cpumask_set_cpu(cpu, locked);
	}
	if (err) {
		for_each_cpu(cpu, locked)
			unlock_core(upmu_cpu(cpu));
	}
	return err;
}

static int try_claim(struct upmu_context *ctx, struct list_head *layouts, enum upmu_cause *cause,
		     struct upmu_extack *extack)
{
	static struct cpumask locked; /* under upmu_mutex; too large for the stack */
	unsigned int cpu;
	int err;

	cpus_read_lock();
	err = lock_cores(layouts, &locked, cause, extack);
	if (!err) {
		upmu_layouts_merge(&ctx->layouts, layouts);
		list_move_tail(&ctx->node, &claims);
		if (upmu_mode == UPMU_MODE_MACHINE && !public_claim) {
			public_claim = ctx;
			on_each_cpu(follow_public_claim, NULL, 1);
		}
		for_each_cpu(cpu, &locked)
			take_core(cpu);
	}
	cpus_read_unlock();
	return err;
}

int upmu_reserve(struct upmu_context *ctx, struct list_head *layouts, enum upmu_mode mode,
		 bool stop_watchdog, struct upmu_extack *extack)
{
	enum upmu_cause cause = UPMU_CAUSE_NONE;
	bool was_stopped = upmu_watchdog_stopped();
	int err = list_empty(&claims) ? upmu_mode_open(mode, extack) : 0;

	if (err)
		return err;
	err = upmu_arch_grant(mode, extack) ?: try_claim(ctx, layouts, &cause, extack);
	if (cause == UPMU_CAUSE_WATCHDOG && stop_watchdog) {
		err = upmu_watchdog_stop(extack) ?: try_claim(ctx, layouts, &cause, extack);
		if (err && !was_stopped)
			upmu_watchdog_restore();
	}
	if (list_empty(&claims))
		upmu_mode_close();
	return err;
}

static void drop_public_claim(void)
{
	unsigned int cpu;

	cpus_read_lock();
	public_claim = NULL;
	on_each_cpu(follow_public_claim, NULL, 1);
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

	cpus_read_lock();
	list_del_init(&ctx->node);
	for_each_online_cpu(cpu) {
		if (upmu_cpu(cpu)->state != UPMU_STATE_FREE && !wanted(cpu))
			release_core(cpu, UPMU_STATE_FREE);
	}
	cpus_read_unlock();
	if (grace_ms)
		msleep(grace_ms);
	if (ctx == public_claim)
		drop_public_claim();
	if (list_empty(&claims))
		upmu_mode_close();
}

static bool is_held(int cpu, void *cpus)
{
	return cpumask_test_cpu(cpu, cpus) && upmu_cpu(cpu)->state == UPMU_STATE_HELD;
}

static void audit(void *unused)
{
	upmu_cpu_audit(true);
	upmu_cpu_refresh();
}

void upmu_reserve_audit(const struct cpumask *cpus)
{
	cpus_read_lock();
	on_each_cpu_cond(is_held, audit, (void *)cpus, true);
	cpus_read_unlock();
}

u32 upmu_reserve_changes(void)
{
	return (public_claim ? UPMU_CHANGED_ACCESS : 0) | upmu_arch_changes() |
	       (upmu_watchdog_stopped() ? UPMU_CHANGED_WATCHDOG : 0);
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
	ctx->page = NULL;
}

int upmu_reserve_init(void)
{
	hotplug_state =
		cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "upmu:online", cpu_arrives, cpu_departs);
	return min(hotplug_state, 0);
}

void upmu_reserve_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
