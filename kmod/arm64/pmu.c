// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>
#include <linux/perf/arm_pmu.h>
#include <asm/cputype.h>
#include <asm/virt.h>

#include "../arch.h"
#include "apple.h"
#include "pmuv3.h"
#include "pmuv3_regs.h"

/* perf_event_attr.config1: without this, perf treats even a 64-bit counter as 32 bits wide. */
#define PERF_LONG_EVENT BIT(0)

static bool apple;
module_param(apple, bool, 0444);
MODULE_PARM_DESC(
	apple,
	"Use the counters of Apple's M1 and M2: untested, and readers may be able to reprogram them");

const struct upmu_pmu_ops *upmu_arch_pmu_ops(const char **reason)
{
	u32 midr = read_cpuid_id();

	/* KVM may give its guests a PMUv3 on Apple's cores. */
	if (!upmu_is_apple(midr) || upmu_pmuv3_present())
		return &upmu_pmuv3;
	*reason = upmu_apple_refusal(midr, is_kernel_in_hyp_mode(), apple);
	return *reason ? NULL : &upmu_apple;
}

u64 upmu_arch_ticks(void)
{
	return read_sysreg(cntvct_el0);
}

const char *upmu_arch_event_code(const struct perf_event *event, u64 *code)
{
	bool generic =
		event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
	u64 mask = upmu_pmu_ops == &upmu_apple ? APPLE_SELECT_EVENT : PMUV3_EVENT_MASK;

	*code = generic ? event->hw.config_base & mask : event->attr.config;
	return NULL;
}

void upmu_arch_guard_attr(struct perf_event_attr *attr, const struct upmu_counter *place)
{
	if (place->nr == PMUV3_CYCLES)
		attr->config1 = PERF_LONG_EVENT;
	/* The drivers ignore this field; the wrapper of get_event_idx() reads it. */
	attr->config2 = place->nr;
}

void upmu_arch_place_guard(struct perf_event *guard, const struct upmu_counter *place)
{
	guard->hw.config_base = place->select;
}

bool upmu_arch_access_lost(bool syswide)
{
	return false;
}

unsigned int upmu_arch_counter_of(unsigned int idx)
{
	return upmu_pmu_ops == &upmu_pmuv3 ? (idx - UPMU_PMUV3_IDX_OFFSET) % 32 : idx;
}

u64 upmu_arch_perf_counters(const struct pmu *driver)
{
	u64 counters = 0;

	upmu_for_each_counter(idx, (u32)this_cpu_ptr(to_arm_pmu(driver)->hw_events)->used_mask[0])
		counters |= upmu_bit(upmu_arch_counter_of(idx));
	return counters;
}
