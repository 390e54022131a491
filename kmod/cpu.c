// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

#include "announce.h"
#include "arch.h"
#include "compat.h"
#include "cpu.h"
#include "event.h"

#define NO_DRIVER \
	"the kernel found no PMU; have the hypervisor expose one, or add it to the device tree or ACPI tables"
#define TOO_SOON_FOR_A_LEAP BIT_ULL(34) /* ticks */

DEFINE_PER_CPU(struct upmu_core, upmu_cores);

const struct upmu_backend *upmu_backend;
static const char *no_backend;
static bool no_driver;
static const struct upmu_program no_program;

static void publish(struct upmu_core *core)
{
	const struct upmu_layout *layout = core->layout;
	const struct upmu_tally *tally = core->tally;
	struct upmu_slot *slot = core->slot;

	slot->sequence++;
	slot->layout = layout ? layout->id : 0;
	slot->generation = tally->generation;
	slot->switches = tally->switches;
	slot->crossings = tally->crossings;
	if (!layout)
		return;
	slot->stamp = upmu_arch_ticks();
	for (unsigned int i = 0; i < layout->program.count; i++)
		slot->base[i] = tally->value[i];
}

void upmu_core_rebase(void)
{
	struct upmu_core *core = upmu_this_core();

	if (!core->tally)
		return;
	if (core->layout)
		upmu_backend->read(&core->hw, &core->layout->program, core->tally->value);
	core->tally->generation++;
	publish(core);
}

void upmu_core_follow_up(void)
{
	irq_work_queue(&upmu_this_core()->followup);
}

void upmu_core_rebase_soon(void)
{
	WRITE_ONCE(upmu_this_core()->rebase_due, true);
	upmu_core_follow_up();
}

/*
 * The winner may be halfway through programming its counters, so ours are stopped later, by
 * stop_strays(). The layout outlives that: freeing it waits for an IPI that gets there first.
 */
void upmu_core_lose(enum upmu_cause cause)
{
	struct upmu_core *core = upmu_this_core();

	if (core->state != UPMU_STATE_HELD)
		return;
	core->state = UPMU_STATE_DEAD;
	core->cause = cause;
	core->generation++;
	core->stray = core->layout ? &core->layout->program : &no_program;
	core->layout = NULL;
	upmu_core_rebase();
	upmu_core_follow_up();
}

static void stop_strays(struct upmu_core *core)
{
	if (!core->stray)
		return;
	upmu_backend->abandon(&core->hw, core->stray,
			      core->stray->direct & ~upmu_arch_perf_counters());
	core->stray = NULL;
}

bool upmu_core_check_lock(void)
{
	struct upmu_core *core = upmu_this_core();

	if (core->state != UPMU_STATE_HELD)
		return false;
	if (core->lock->state == PERF_EVENT_STATE_ACTIVE && core->lock->hw.idx == core->lock_idx)
		return true;
	upmu_core_lose(UPMU_CAUSE_PERF);
	return false;
}

static void check(struct upmu_core *core, bool thorough)
{
	if (!upmu_core_check_lock())
		return;
	if (!upmu_backend->intact(&core->hw, core->layout ? &core->layout->program : &no_program,
				  thorough))
		upmu_core_lose(UPMU_CAUSE_REGISTERS);
	else if (core->tally && upmu_arch_access_lost())
		upmu_core_lose(UPMU_CAUSE_ACCESS);
}

void upmu_core_set_access(bool open)
{
	if (upmu_backend->set_access && !upmu_arch_guest_loaded())
		upmu_backend->set_access(&upmu_this_core()->hw, open);
}

/* At a switch away from a virtual CPU, KVM restores the access register after this has run. */
static void assert_access(struct upmu_core *core)
{
	if (upmu_arch_guest_loaded())
		upmu_core_follow_up();
	else
		upmu_core_set_access(core->tally);
}

void upmu_core_audit(bool thorough)
{
	struct upmu_core *core = upmu_this_core();

	check(core, thorough);
	if (core->tally || core->hw.access_open)
		upmu_core_set_access(core->tally);
}

/* Reads or unloads the counters. One that went backwards was written by something else. */
static void collect(struct upmu_core *core,
		    void (*how)(struct upmu_hw *, const struct upmu_program *, u64 *))
{
	const struct upmu_program *program = &core->layout->program;
	u64 *value = core->tally->value;
	u64 before[UPMU_MAX_EVENTS];
	unsigned int count = program->count;
	u64 change = 0;

	for (unsigned int i = 0; i < count; i++)
		before[i] = value[i];
	how(&core->hw, program, value);
	for (unsigned int i = 0; i < count; i++)
		change |= value[i] - before[i];
	/* perf has set the lock's counter in an NMI, and the rebase is yet to come. */
	if (READ_ONCE(core->rebase_due))
		return;
	/* On a 48-bit counter a step back looks like a leap that would take hours. */
	if ((s64)change < 0 ||
	    (change >> 47 == 1 && upmu_arch_ticks() - core->slot->stamp < TOO_SOON_FOR_A_LEAP))
		upmu_core_lose(UPMU_CAUSE_REGISTERS);
}

void upmu_core_refresh(void)
{
	struct upmu_core *core = upmu_this_core();

	if (!core->layout || core->asleep)
		return;
	collect(core, upmu_backend->read);
	publish(core);
}

void upmu_core_switch(void)
{
	struct upmu_core *core = upmu_this_core();

	if (!core->tally)
		return;
	check(core, false);
	core->tally->switches++;
	upmu_core_refresh();
	assert_access(core);
}

static void load(struct upmu_core *core)
{
	const struct upmu_program *program = &core->layout->program;

	upmu_backend->load(&core->hw, program, core->tally->value);
	/* A core's counter may start elsewhere: if the lock shares it, or it takes short writes. */
	if (upmu_core_is_public(core))
		upmu_backend->read(&core->hw, program, core->tally->value);
}

static void leave(struct upmu_core *core)
{
	check(core, false);
	if (core->layout)
		collect(core, upmu_backend->unload);
	stop_strays(core);
	core->layout = NULL;
	if (core->tally)
		publish(core);
	core->tally = NULL;
}

static void enter(struct upmu_core *core, struct upmu_tally *tally)
{
	unsigned int cpu = smp_processor_id();
	u32 type = core->hw.pmu.type;

	if (!tally)
		return;
	core->tally = tally;
	core->slot = &tally->claim->board->page->slot[cpu];
	if (core->state == UPMU_STATE_HELD)
		core->layout = upmu_layouts_find(&tally->claim->layouts, cpu, type);
	if (core->layout)
		load(core);
	else
		tally->generation++;
	tally->switches++;
	tally->crossings += tally->core_type != type;
	tally->core_type = type;
	publish(core);
}

void upmu_core_run(struct upmu_tally *tally)
{
	struct upmu_core *core = upmu_this_core();

	if (!tally && !core->tally && !core->hw.access_open)
		return;
	leave(core);
	enter(core, tally);
	assert_access(core);
}

void upmu_core_set_state(enum upmu_state state, enum upmu_cause cause)
{
	struct upmu_core *core = upmu_this_core();
	struct upmu_tally *tally = core->tally;

	/* A core that was idle when the last mode ended has not been told that it woke. */
	core->asleep = false;
	leave(core);
	if (core->state == UPMU_STATE_HELD)
		upmu_backend->give_back(&core->hw);
	if (state == UPMU_STATE_HELD) {
		core->lock_idx = core->lock->hw.idx;
		upmu_backend->take(&core->hw);
	}
	core->state = state;
	core->cause = cause;
	core->generation++;
	enter(core, tally);
	upmu_announce(smp_processor_id());
}

void upmu_core_sleep(void)
{
	struct upmu_core *core = upmu_this_core();

	core->asleep = true;
	if (core->layout)
		collect(core, upmu_backend->unload);
}

void upmu_core_wake(void)
{
	struct upmu_core *core = upmu_this_core();

	if (core->asleep && core->layout) {
		load(core);
		publish(core);
	}
	core->asleep = false;
	if (core->tally)
		upmu_core_set_access(true);
}

static void follow_up(struct irq_work *work)
{
	struct upmu_core *core = upmu_this_core();

	if (READ_ONCE(core->rebase_due)) {
		WRITE_ONCE(core->rebase_due, false);
		upmu_core_rebase();
	}
	upmu_core_audit(false);
	upmu_core_refresh();
	stop_strays(core);
	if (core->state == UPMU_STATE_DEAD && core->announced != core->generation)
		upmu_announce(smp_processor_id());
	core->announced = core->generation;
}

void upmu_core_describe(void)
{
	struct upmu_core *core = upmu_this_core();

	memset(&core->hw.pmu, 0, sizeof(core->hw.pmu));
	core->unusable = upmu_backend ? upmu_backend->describe(&core->hw.pmu) : no_backend;
	core->described = true;
}

const char *upmu_cores_unusable(void)
{
	const char *reason = no_backend;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct upmu_core *core = upmu_core(cpu);

		if (core->described && !core->unusable)
			return no_driver ? NO_DRIVER : NULL;
		reason = core->unusable ?: reason;
	}
	return reason;
}

/* AMD's counters have no CPUID bit, and Arm's are of no use unless the firmware lists them. */
void upmu_cores_find_driver(void)
{
	cpus_read_lock();
	no_driver = !upmu_cores_unusable() &&
		    upmu_perf_driver(cpumask_first(cpu_online_mask)) == ERR_PTR(-ENOENT);
	cpus_read_unlock();
}

void upmu_cores_init(void)
{
	unsigned int cpu;

	upmu_backend = upmu_arch_backend(&no_backend);
	for_each_possible_cpu(cpu) {
		upmu_core(cpu)->state = UPMU_STATE_OFFLINE;
		upmu_init_hard_irq_work(&upmu_core(cpu)->followup, follow_up);
	}
}

void upmu_cores_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&upmu_core(cpu)->followup);
	upmu_arch_exit();
}
