// SPDX-License-Identifier: GPL-2.0
#include "access.h"
#include "counters.h"
#include "msr.h"

/* Bits of a raw config that perf takes from elsewhere; libpfm4's encodings have them set. */
#define MODE_BITS (X86_SELECT_USER | X86_SELECT_KERNEL | X86_SELECT_INTERRUPT | X86_SELECT_ENABLE)
#define INTEL_HIDE_FROM_USER BIT_ULL(37)

const struct upmu_pmu_ops *upmu_arch_pmu_ops(const char **reason)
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

void upmu_arch_guard_attr(struct perf_event_attr *attr, const struct upmu_counter *place)
{
}

/*
 * perf's scheduler leaves an event on the counter that it last had, if it can. Without the
 * interrupt bit, most kernels have no overflow at which to set the count back.
 */
void upmu_arch_place_guard(struct perf_event *guard, const struct upmu_counter *place)
{
	guard->hw.config = place->select;
	guard->hw.idx = place->nr;
}

unsigned int upmu_arch_counter_of(unsigned int idx)
{
	return idx;
}

/* perf's selectors have the interrupt bit, so they never look like ours. */
u64 upmu_arch_perf_counters(const struct pmu *driver)
{
	return 0;
}

/*
 * A member's address space is not allowed during exec, nor after vfork if its parent has left the
 * lease. Neither is a takeover.
 */
bool upmu_arch_access_lost(bool syswide)
{
	if (x86_can_rdpmc())
		return false;
	if (syswide)
		return true;
	return current->mm && !(current->flags & (PF_KTHREAD | PF_EXITING)) &&
	       atomic_read(&current->mm->context.perf_rdpmc_allowed) & LEASE_BIT;
}
