// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

#include "arch.h"
#include "cpu.h"
#include "event.h"

#define NO_DRIVER \
	"the kernel found no PMU; have the hypervisor expose one, or add it to the device tree or ACPI tables"

DEFINE_PER_CPU(struct upmu_cpu, upmu_cpu_states);
struct cpumask upmu_cpus_changed;

static struct work_struct __rcu *listener;
static const char *no_pmu;
static bool no_driver;
static const struct upmu_hw_config empty_config;

void upmu_cpu_notify(unsigned int cpu)
{
	struct work_struct *work;

	rcu_read_lock();
	work = rcu_dereference(listener);
	if (work) {
		cpumask_set_cpu(cpu, &upmu_cpus_changed);
		queue_work(upmu_workqueue, work);
	}
	rcu_read_unlock();
}

void upmu_cpus_set_listener(struct work_struct *work)
{
	rcu_assign_pointer(listener, work);
	if (!work)
		synchronize_rcu();
}

static void cpu_publish(struct upmu_cpu *cpuc)
{
	const struct upmu_hw_layout *layout = cpuc->layout;
	const struct upmu_counts *counts = cpuc->counts;
	struct upmu_slot *slot = cpuc->slot;

	slot->sequence++;
	slot->layout = layout ? layout->id : 0;
	slot->generation = counts->generation;
	slot->switches = counts->switches;
	slot->crossings = counts->crossings;
	if (!layout)
		return;
	slot->stamp = upmu_arch_ticks();
	for (unsigned int i = 0; i < layout->config.count; i++)
		slot->base[i] = counts->value[i];
}

void upmu_cpu_rebase(void)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (!cpuc->counts)
		return;
	if (cpuc->layout)
		upmu_pmu_ops->read(&cpuc->hw, &cpuc->layout->config, cpuc->counts->value);
	cpuc->counts->generation++;
	cpu_publish(cpuc);
}

void upmu_cpu_follow_up(void)
{
	irq_work_queue(&upmu_this_cpu()->followup);
}

void upmu_cpu_rebase_soon(void)
{
	WRITE_ONCE(upmu_this_cpu()->rebase_due, true);
	upmu_cpu_follow_up();
}

/*
 * The winner may be halfway through programming its counters, so ours are stopped later, by
 * cpu_stop_strays(). The layout outlives that: freeing it waits for an IPI that gets there first.
 */
void upmu_cpu_mark_dead(enum upmu_cause cause)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (cpuc->state != UPMU_STATE_HELD)
		return;
	cpuc->state = UPMU_STATE_DEAD;
	cpuc->cause = cause;
	cpuc->generation++;
	cpuc->stray = cpuc->layout ? &cpuc->layout->config : &empty_config;
	cpuc->layout = NULL;
	upmu_cpu_rebase();
	upmu_cpu_follow_up();
}

static void cpu_stop_strays(struct upmu_cpu *cpuc)
{
	if (!cpuc->stray)
		return;
	upmu_pmu_ops->abandon(&cpuc->hw, cpuc->stray,
			      cpuc->stray->direct & ~upmu_arch_perf_counters(cpuc->driver));
	cpuc->stray = NULL;
}

bool upmu_cpu_check_guard(void)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (cpuc->state != UPMU_STATE_HELD)
		return false;
	if (cpuc->guard->state == PERF_EVENT_STATE_ACTIVE && cpuc->guard->hw.idx == cpuc->guard_idx)
		return true;
	upmu_cpu_mark_dead(UPMU_CAUSE_PERF);
	return false;
}

static void cpu_check_takeover(struct upmu_cpu *cpuc, bool thorough)
{
	if (!upmu_cpu_check_guard())
		return;
	if (!upmu_pmu_ops->intact(&cpuc->hw, cpuc->layout ? &cpuc->layout->config : &empty_config,
				  thorough))
		upmu_cpu_mark_dead(UPMU_CAUSE_REGISTERS);
	else if (cpuc->counts && upmu_arch_access_lost(upmu_cpu_is_syswide(cpuc)))
		upmu_cpu_mark_dead(UPMU_CAUSE_ACCESS);
}

void upmu_cpu_set_access(bool open)
{
	if (upmu_pmu_ops->set_access && !upmu_arch_guest_loaded())
		upmu_pmu_ops->set_access(&upmu_this_cpu()->hw, open);
}

/* At a switch away from a virtual CPU, KVM restores the access register after this has run. */
static void cpu_assert_access(struct upmu_cpu *cpuc)
{
	if (upmu_arch_guest_loaded())
		upmu_cpu_follow_up();
	else
		upmu_cpu_set_access(cpuc->counts);
}

void upmu_cpu_audit(bool thorough)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	cpu_check_takeover(cpuc, thorough);
	if (cpuc->counts || cpuc->hw.access_open)
		upmu_cpu_set_access(cpuc->counts);
}

/*
 * On a counter of fewer than 64 bits, a step back looks like a leap of over half its range. No event
 * does that to 48 bits in 2^34 ticks, nor to the 40 bits of older x86 cores at 64 a tick.
 */
static noinline bool cpu_went_back(const struct upmu_cpu *cpuc, const u64 *before,
				   unsigned int count)
{
	const struct upmu_hw_config *config = &cpuc->layout->config;
	u64 ticks = upmu_arch_ticks() - cpuc->slot->stamp;

	for (unsigned int i = 0; i < count; i++) {
		unsigned int width = config->counter[i].width;
		u64 change = cpuc->counts->value[i] - before[i];

		if ((s64)change < 0)
			return true;
		/* The wraps of 32-bit counters are counted, so those do leap. */
		if (width > 32 && change >> (width - 1) && !(ticks >> min(width - 7, 34U)))
			return true;
	}
	return false;
}

/* Reads or unloads the counters. One that went backwards was written by something else. */
static void cpu_collect(struct upmu_cpu *cpuc,
			void (*how)(struct upmu_hw *, const struct upmu_hw_config *, u64 *))
{
	const struct upmu_hw_config *config = &cpuc->layout->config;
	u64 *value = cpuc->counts->value;
	u64 before[UPMU_MAX_EVENTS];
	unsigned int count = config->count;
	u64 change = 0;

	for (unsigned int i = 0; i < count; i++)
		before[i] = value[i];
	how(&cpuc->hw, config, value);
	for (unsigned int i = 0; i < count; i++)
		change |= value[i] - before[i];
	/* If a rebase is due, it was perf that set the guard's counter, in an NMI. */
	if (change >> 32 && !READ_ONCE(cpuc->rebase_due) && cpu_went_back(cpuc, before, count))
		upmu_cpu_mark_dead(UPMU_CAUSE_REGISTERS);
}

void upmu_cpu_refresh(void)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (!cpuc->layout || cpuc->asleep)
		return;
	cpu_collect(cpuc, upmu_pmu_ops->read);
	cpu_publish(cpuc);
}

void upmu_cpu_switch(void)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (!cpuc->counts)
		return;
	cpu_check_takeover(cpuc, false);
	cpuc->counts->switches++;
	upmu_cpu_refresh();
	cpu_assert_access(cpuc);
}

static void cpu_load_counts(struct upmu_cpu *cpuc)
{
	const struct upmu_hw_config *config = &cpuc->layout->config;

	upmu_pmu_ops->load(&cpuc->hw, config, cpuc->counts->value);
	/* A CPU's counter may start elsewhere: if the guard shares it, or it takes short writes. */
	if (upmu_cpu_is_syswide(cpuc))
		upmu_pmu_ops->read(&cpuc->hw, config, cpuc->counts->value);
}

static void cpu_sched_out(struct upmu_cpu *cpuc)
{
	cpu_check_takeover(cpuc, false);
	if (cpuc->layout)
		cpu_collect(cpuc, upmu_pmu_ops->unload);
	cpu_stop_strays(cpuc);
	cpuc->layout = NULL;
	if (cpuc->counts)
		cpu_publish(cpuc);
	cpuc->counts = NULL;
}

static void cpu_sched_in(struct upmu_cpu *cpuc, struct upmu_counts *counts)
{
	unsigned int cpu = smp_processor_id();
	u32 type = cpuc->hw.pmu.type;

	if (!counts)
		return;
	cpuc->counts = counts;
	cpuc->slot = &counts->ctx->page->user->slot[cpu];
	if (cpuc->state == UPMU_STATE_HELD)
		cpuc->layout = upmu_layouts_find(&counts->ctx->layouts, cpu, type);
	if (cpuc->layout)
		cpu_load_counts(cpuc);
	else
		counts->generation++;
	counts->switches++;
	if (counts->core_type != type) {
		counts->crossings++;
		counts->core_type = type;
	}
	cpu_publish(cpuc);
}

void upmu_cpu_run(struct upmu_counts *counts)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (!counts && !cpuc->counts && !cpuc->hw.access_open)
		return;
	cpu_sched_out(cpuc);
	cpu_sched_in(cpuc, counts);
	cpu_assert_access(cpuc);
}

struct cpu_transition {
	enum upmu_state state;
	enum upmu_cause cause;
};

static void cpu_change_state(void *data)
{
	const struct cpu_transition *to = data;
	struct upmu_cpu *cpuc = upmu_this_cpu();
	struct upmu_counts *counts = cpuc->counts;

	/* A CPU that was idle when the last mode ended has not been told that it woke. */
	cpuc->asleep = false;
	cpu_sched_out(cpuc);
	if (cpuc->state == UPMU_STATE_HELD)
		upmu_pmu_ops->release(&cpuc->hw);
	if (to->state == UPMU_STATE_HELD) {
		cpuc->driver = cpuc->guard->pmu;
		cpuc->guard_idx = cpuc->guard->hw.idx;
		upmu_pmu_ops->reserve(&cpuc->hw);
	}
	cpuc->state = to->state;
	cpuc->cause = to->cause;
	cpuc->generation++;
	cpu_sched_in(cpuc, counts);
	upmu_cpu_notify(smp_processor_id());
}

void upmu_cpu_set_state(unsigned int cpu, enum upmu_state state, enum upmu_cause cause)
{
	struct cpu_transition to = { state, cause };

	upmu_assert_cpus_locked();
	smp_call_function_single(cpu, cpu_change_state, &to, 1);
}

struct cpu_loan {
	void (*use)(struct upmu_hw *hw, void *data);
	void *data;
};

static void cpu_lend_counters(void *data)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();
	struct upmu_counts *counts = cpuc->counts;
	bool was_held = cpuc->state == UPMU_STATE_HELD;
	const struct cpu_loan *loan = data;

	cpu_sched_out(cpuc);
	if (!was_held) {
		upmu_pmu_ops->reserve(&cpuc->hw);
		loan->use(&cpuc->hw, loan->data);
		upmu_pmu_ops->release(&cpuc->hw);
	} else if (cpuc->state == UPMU_STATE_HELD) {
		loan->use(&cpuc->hw, loan->data);
	}
	cpu_sched_in(cpuc, counts);
}

void upmu_cpu_borrow(unsigned int cpu, void (*use)(struct upmu_hw *hw, void *data), void *data)
{
	struct cpu_loan loan = { use, data };

	upmu_assert_cpus_locked();
	smp_call_function_single(cpu, cpu_lend_counters, &loan, 1);
}

void upmu_cpu_sleep(void)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	cpuc->asleep = true;
	if (cpuc->layout)
		cpu_collect(cpuc, upmu_pmu_ops->unload);
}

void upmu_cpu_wake(void)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (cpuc->asleep && cpuc->layout) {
		cpu_load_counts(cpuc);
		cpu_publish(cpuc);
	}
	cpuc->asleep = false;
	if (cpuc->counts)
		upmu_cpu_set_access(true);
}

static void cpu_follow_up_work(struct irq_work *work)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	if (READ_ONCE(cpuc->rebase_due)) {
		WRITE_ONCE(cpuc->rebase_due, false);
		upmu_cpu_rebase();
	}
	upmu_cpu_audit(false);
	upmu_cpu_refresh();
	cpu_stop_strays(cpuc);
	if (cpuc->state == UPMU_STATE_DEAD && cpuc->notified != cpuc->generation)
		upmu_cpu_notify(smp_processor_id());
	cpuc->notified = cpuc->generation;
}

void upmu_cpu_describe(void *unused)
{
	struct upmu_cpu *cpuc = upmu_this_cpu();

	memset(&cpuc->hw.pmu, 0, sizeof(cpuc->hw.pmu));
	cpuc->unusable = upmu_pmu_ops ? upmu_pmu_ops->describe(&cpuc->hw.pmu) : no_pmu;
	cpuc->described = true;
}

bool upmu_cpus_see_wraps(const struct upmu_hw_layout *layout)
{
	unsigned int cpu;

	for_each_cpu(cpu, &layout->cpus) {
		if (upmu_cpu(cpu)->wraps_unseen)
			return false;
	}
	return true;
}

const char *upmu_cpus_unusable(void)
{
	const char *reason = no_pmu;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct upmu_cpu *cpuc = upmu_cpu(cpu);

		if (cpuc->described && !cpuc->unusable)
			return no_driver ? NO_DRIVER : NULL;
		if (cpuc->unusable)
			reason = cpuc->unusable;
	}
	return reason;
}

u32 upmu_cpus_changes(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (upmu_cpu(cpu)->state == UPMU_STATE_HELD && upmu_cpu(cpu)->hw.found_running)
			return UPMU_CHANGED_FIRMWARE;
	}
	return 0;
}

/* AMD's counters have no CPUID bit, and Arm's are of no use unless the firmware lists them. */
void upmu_cpus_find_driver(void)
{
	cpus_read_lock();
	no_driver = !upmu_cpus_unusable() &&
		    upmu_event_driver(cpumask_first(cpu_online_mask)) == ERR_PTR(-ENOENT);
	cpus_read_unlock();
}

void upmu_cpus_init(void)
{
	unsigned int cpu;

	upmu_pmu_ops = upmu_arch_pmu_ops(&no_pmu);
	for_each_possible_cpu(cpu) {
		upmu_cpu(cpu)->state = UPMU_STATE_OFFLINE;
		upmu_init_hard_irq_work(&upmu_cpu(cpu)->followup, cpu_follow_up_work);
	}
}

void upmu_cpus_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&upmu_cpu(cpu)->followup);
}
