// SPDX-License-Identifier: GPL-2.0
#include "arch.h"
#include "compat.h"
#include "core.h"
#include "x86_access.h"
#include "x86_counters.h"
#include "x86_msr.h"
#include "x86_watch.h"

/* Bits of a raw config that perf takes from elsewhere; libpfm4's encodings have them set. */
#define MODE_BITS (X86_SELECT_USER | X86_SELECT_KERNEL | X86_SELECT_INTERRUPT | X86_SELECT_ENABLE)
#define INTEL_HIDE_FROM_USER BIT_ULL(37)

const struct upmu_backend *upmu_arch_backend(const char **reason)
{
	if (boot_cpu_has(X86_FEATURE_XENPV)) {
		*reason = "Xen PV guests cannot use RDPMC; use an HVM or PVH guest";
		return NULL;
	}
	switch (boot_cpu_data.x86_vendor) {
	case X86_VENDOR_INTEL:
		return &upmu_intel;
	case X86_VENDOR_AMD:
	case X86_VENDOR_HYGON:
		return &upmu_amd;
	default:
		*reason = "this CPU has no PMU of Intel's or AMD's kind; use the perf source";
		return NULL;
	}
}

u64 upmu_arch_ticks(void)
{
	return rdtsc();
}

void upmu_arch_event_attr(struct perf_event_attr *attr)
{
}

const char *upmu_arch_event_code(const struct perf_event *event, u64 *code)
{
	const struct perf_event_attr *attr = &event->attr;

	*code = event->hw.config & ~(MODE_BITS | INTEL_HIDE_FROM_USER);
	if (event->hw.extra_reg.reg)
		return "needs an extra register that the module does not program";
	if (attr->type == PERF_TYPE_HW_CACHE)
		return NULL;
	if (attr->type != PERF_TYPE_HARDWARE)
		return (attr->config & ~MODE_BITS) == *code ? NULL : "sets bits that do not exist";
	if (x86_is_intel() && attr->config == PERF_COUNT_HW_REF_CPU_CYCLES)
		*code = X86_INTEL_REF_CYCLES;
	return NULL;
}

void upmu_arch_lock_attr(struct perf_event_attr *attr, const struct upmu_counter *place)
{
}

/*
 * perf's scheduler leaves an event on the counter that it last had, if it can. Without the
 * interrupt bit, most kernels have no overflow at which to set the count back.
 */
void upmu_arch_place_lock(struct perf_event *lock, const struct upmu_counter *place)
{
	lock->hw.config = place->select;
	lock->hw.idx = place->nr;
}

unsigned int upmu_arch_counter_of(const struct perf_event *event)
{
	return event->hw.idx;
}

/* Has perf zero the counters that the lock displaced it from now, if it is going to. */
void upmu_arch_locked(unsigned int cpu)
{
	upmu_arch_apply_access(cpumask_of(cpu));
}

/* perf's selectors have the interrupt bit, so they never look like ours. */
u64 upmu_arch_perf_counters(void)
{
	return 0;
}

bool upmu_arch_guest_loaded(void)
{
	return false;
}

/* Suspend takes the other CPUs offline. The boot CPU loses its registers, and perf does nothing. */
static u64 lock_count, global_control;

static int boot_cpu_sleeps(UPMU_SYSCORE_PARAMETER)
{
	struct upmu_core *core = upmu_this_core();
	const struct upmu_pmu *pmu = &core->hw.pmu;

	/* The counters were taken just as the suspend began. */
	if (upmu_x86_watching_writes())
		return -EBUSY;
	upmu_core_audit(true);
	upmu_core_sleep();
	if (core->state != UPMU_STATE_HELD)
		return 0;
	lock_count = x86_read(x86_count_msr(pmu, core->hw.lock.nr));
	if (pmu->features & X86_GLOBAL_CONTROL)
		global_control = x86_read(x86_global_control_msr());
	return 0;
}

static void boot_cpu_wakes(UPMU_SYSCORE_PARAMETER)
{
	struct upmu_core *core = upmu_this_core();
	const struct upmu_counter *lock = &core->hw.lock;
	const struct upmu_pmu *pmu = &core->hw.pmu;

	if (core->state == UPMU_STATE_HELD) {
		x86_write(x86_count_msr(pmu, lock->nr),
			  pmu->features & X86_FULL_WRITES ? lock_count : 0);
		x86_write(x86_select_msr(pmu, lock->nr), lock->select | X86_SELECT_ENABLE);
		if (pmu->features & X86_GLOBAL_CONTROL)
			x86_write(x86_global_control_msr(), global_control);
	}
	upmu_core_wake();
	if (!(pmu->features & X86_FULL_WRITES) && upmu_core_is_public(core))
		upmu_core_rebase();
}

UPMU_DEFINE_SYSCORE(syscore, boot_cpu_sleeps, boot_cpu_wakes);

int upmu_arch_open(struct upmu_refusal *why)
{
	int err = upmu_x86_access_open(why);

	if (err)
		return err;
	err = upmu_x86_watch_open(why);
	if (err)
		upmu_x86_access_close();
	else
		upmu_register_syscore(&syscore);
	return err;
}

int upmu_arch_adopt(unsigned int cpu)
{
	return 0;
}

void upmu_arch_close(void)
{
	upmu_unregister_syscore(&syscore);
	upmu_x86_watch_close();
	upmu_x86_access_close();
}

void upmu_arch_exit(void)
{
}
