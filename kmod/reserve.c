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
static const struct upmu_claim *public_claim; /* machine-wide mode's */
static int hotplug_state;

struct transition {
	enum upmu_state state;
	enum upmu_cause cause;
};

static void do_transition(void *data)
{
	const struct transition *to = data;

	upmu_core_set_state(to->state, to->cause);
}

static void set_state(unsigned int cpu, enum upmu_state state, enum upmu_cause cause)
{
	struct transition to = { state, cause };

	smp_call_function_single(cpu, do_transition, &to, 1);
}

static void unlock_core(struct upmu_core *core)
{
	if (core->lock)
		perf_event_release_kernel(core->lock);
	core->lock = NULL;
}

/* The core is not held, so nothing else looks at its lock. */
static enum upmu_cause lock_core(unsigned int cpu, const struct upmu_layout *layout)
{
	struct upmu_core *core = upmu_core(cpu);
	struct perf_event *lock;
	enum upmu_cause cause;

	unlock_core(core);
	lock = upmu_lock_create(cpu, &layout->lock, &cause);
	if (IS_ERR(lock))
		return cause;
	core->lock = lock;
	core->hw.lock = layout->lock;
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
	unlock_core(upmu_core(cpu));
}

static const struct upmu_layout *layout_of(const struct list_head *layouts, unsigned int cpu)
{
	const struct upmu_core *core = upmu_core(cpu);

	return core->unusable ? NULL : upmu_layouts_find(layouts, cpu, core->hw.pmu.type);
}

static const struct upmu_layout *wanted(unsigned int cpu)
{
	const struct upmu_claim *claim;

	list_for_each_entry(claim, &claims, node) {
		const struct upmu_layout *layout = layout_of(&claim->layouts, cpu);

		if (layout)
			return layout;
	}
	return NULL;
}

/* Starts or stops machine-wide counting and access on this core, as public_claim says. */
static void follow_public_claim(void *unused)
{
	struct upmu_core *core = upmu_this_core();

	if (core->unusable || core->own.claim == public_claim)
		return;
	upmu_core_run(NULL);
	core->own = (struct upmu_tally){ .claim = public_claim };
	if (public_claim)
		upmu_core_run(&core->own);
}

static void describe(void *unused)
{
	upmu_core_describe();
}

static int cpu_arrives(unsigned int cpu)
{
	const struct upmu_layout *layout;
	enum upmu_cause cause = UPMU_CAUSE_NONE;

	if (!upmu_core(cpu)->described)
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

static int refuse_lock(unsigned int cpu, enum upmu_cause cause, struct upmu_refusal *why)
{
	if (cause == UPMU_CAUSE_WATCHDOG)
		return upmu_refuse(
			why, EBUSY,
			"the NMI watchdog uses a counter of CPU %u; give 'upmu enable' or 'upmu run' --stop-watchdog, or set the sysctl kernel.nmi_watchdog to 0",
			cpu);
	if (cause == UPMU_CAUSE_PERF)
		return upmu_refuse(
			why, EBUSY,
			"a pinned perf event uses the counters of CPU %u; stop the program that opened it, or leave that CPU out",
			cpu);
	return upmu_refuse(
		why, EIO,
		"perf would not reserve the counters of CPU %u; leave that CPU out, and see 'upmu doctor'",
		cpu);
}

/* Locks the layouts' cores that are not held, and lists them. On failure it leaves none locked. */
static int lock_cores(const struct list_head *layouts, struct cpumask *locked,
		      enum upmu_cause *cause, struct upmu_refusal *why)
{
	unsigned int cpu;
	int err = 0;

	cpumask_clear(locked);
	for_each_online_cpu(cpu) {
		const struct upmu_layout *layout = layout_of(layouts, cpu);
		int adopted = upmu_arch_adopt(cpu);

		if (!layout || upmu_core(cpu)->state == UPMU_STATE_HELD)
			continue;
		if (adopted) {
			err = upmu_refuse_no_driver(why, cpu, adopted);
			break;
		}
		*cause = lock_core(cpu, layout);
		if (*cause) {
			err = refuse_lock(cpu, *cause, why);
			break;
		}
		cpumask_set_cpu(cpu, locked);
	}
	if (err) {
		for_each_cpu(cpu, locked)
			unlock_core(upmu_core(cpu));
	}
	return err;
}

static int try_claim(struct upmu_claim *claim, struct list_head *layouts, enum upmu_cause *cause,
		     struct upmu_refusal *why)
{
	static struct cpumask locked; /* under upmu_mutex; too large for the stack */
	unsigned int cpu;
	int err;

	cpus_read_lock();
	err = lock_cores(layouts, &locked, cause, why);
	if (!err) {
		upmu_layouts_merge(&claim->layouts, layouts);
		list_move_tail(&claim->node, &claims);
		if (upmu_mode == UPMU_MODE_MACHINE && !public_claim) {
			public_claim = claim;
			on_each_cpu(follow_public_claim, NULL, 1);
		}
		for_each_cpu(cpu, &locked)
			take_core(cpu);
	}
	cpus_read_unlock();
	return err;
}

int upmu_hold_claim(struct upmu_claim *claim, struct list_head *layouts, enum upmu_mode mode,
		    bool stop_watchdog, struct upmu_refusal *why)
{
	enum upmu_cause cause = UPMU_CAUSE_NONE;
	bool was_stopped = upmu_watchdog_stopped();
	int err = list_empty(&claims) ? upmu_mode_open(mode, why) : 0;

	if (err)
		return err;
	err = upmu_arch_grant(mode, why) ?: try_claim(claim, layouts, &cause, why);
	if (cause == UPMU_CAUSE_WATCHDOG && stop_watchdog) {
		err = upmu_watchdog_stop(why) ?: try_claim(claim, layouts, &cause, why);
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
		struct upmu_core *core = upmu_core(cpu);

		if (cpu_online(cpu))
			continue;
		core->tally = NULL;
		core->own.claim = NULL;
		core->hw.access_open = false;
	}
	cpus_read_unlock();
}

void upmu_hold_drop(struct upmu_claim *claim, unsigned int grace_ms)
{
	unsigned int cpu;

	cpus_read_lock();
	list_del_init(&claim->node);
	for_each_online_cpu(cpu) {
		if (upmu_core(cpu)->state != UPMU_STATE_FREE && !wanted(cpu))
			release_core(cpu, UPMU_STATE_FREE);
	}
	cpus_read_unlock();
	if (grace_ms)
		msleep(grace_ms);
	if (claim == public_claim)
		drop_public_claim();
	if (list_empty(&claims))
		upmu_mode_close();
}

static bool is_held(int cpu, void *cpus)
{
	return cpumask_test_cpu(cpu, cpus) && upmu_core(cpu)->state == UPMU_STATE_HELD;
}

static void audit(void *unused)
{
	upmu_core_audit(true);
	upmu_core_refresh();
}

void upmu_hold_audit(const struct cpumask *cpus)
{
	cpus_read_lock();
	on_each_cpu_cond(is_held, audit, (void *)cpus, true);
	cpus_read_unlock();
}

u32 upmu_hold_changes(void)
{
	return (public_claim ? UPMU_CHANGED_ACCESS : 0) | upmu_arch_changes() |
	       (upmu_watchdog_stopped() ? UPMU_CHANGED_WATCHDOG : 0);
}

int upmu_claim_init(struct upmu_claim *claim, u32 lease, struct upmu_refusal *why)
{
	INIT_LIST_HEAD(&claim->node);
	INIT_LIST_HEAD(&claim->layouts);
	claim->board = upmu_board_create(lease);
	return claim->board ? 0 : upmu_refuse_memory(why);
}

void upmu_claim_destroy(struct upmu_claim *claim)
{
	upmu_layouts_free(&claim->layouts);
	upmu_board_put(claim->board);
	claim->board = NULL;
}

int upmu_hold_init(void)
{
	hotplug_state =
		cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "upmu:online", cpu_arrives, cpu_departs);
	return min(hotplug_state, 0);
}

void upmu_hold_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
