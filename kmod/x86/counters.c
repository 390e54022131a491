// SPDX-License-Identifier: GPL-2.0
/*
 * The back ends for Intel and AMD, which differ in little but addresses.
 *
 * Counters start and stop through their own selectors. The global control register stays perf's,
 * which turns every counter on there while the guard runs.
 */
#include <linux/jiffies.h>
#include <linux/percpu.h>

#include "../compat.h"
#include "counters.h"
#include "msr.h"

#define GENERAL_COUNTERS (upmu_bit(X86_FIXED) - 1)
#define FIXED_KERNEL 1ULL
#define FIXED_USER 2ULL
#define FIXED_FIELD 15ULL
#define FIXED_ALL_MODES 0x33333333ULL

/* Reading a register back costs about 100 cycles, or an exit from a guest: once a tick will do. */
static DEFINE_PER_CPU(unsigned long, last_read_back);

/* What perf believes to be in CFG_B and CFG_C. It writes them only to change them. */
static DEFINE_PER_CPU(u64[X86_FIXED + INTEL_MAX_FIXED][INTEL_EXTRAS], their_extras);

static struct upmu_cpuid counters_cpuid(u32 leaf, u32 subleaf)
{
	struct upmu_cpuid result;

	cpuid_count(leaf, subleaf, &result.eax, &result.ebx, &result.ecx, &result.edx);
	return result;
}

static const char *counters_intel_describe(struct upmu_pmu_caps *pmu)
{
	u32 low = 0, high = 0;

	if (boot_cpu_has(X86_FEATURE_PDCM) && rdmsr_safe(INTEL_CAPABILITIES, &low, &high))
		low = 0;
	return upmu_intel_describe(pmu, counters_cpuid, low);
}

static const char *counters_amd_describe(struct upmu_pmu_caps *pmu)
{
	return upmu_amd_describe(pmu, counters_cpuid);
}

static u32 counters_index(unsigned int counter)
{
	return counter < X86_FIXED ? counter : UPMU_INDEX_INTEL_FIXED + counter - X86_FIXED;
}

static unsigned int counters_fixed_shift(unsigned int nr)
{
	return 4 * (nr - X86_FIXED);
}

static u64 counters_fixed_field(const struct upmu_counter *counter)
{
	return ((counter->select & X86_SELECT_KERNEL ? FIXED_KERNEL : 0) |
		(counter->select & X86_SELECT_USER ? FIXED_USER : 0))
	       << counters_fixed_shift(counter->nr);
}

/*
 * KVM gives one of the host's counters to each that is enabled, though it counts in no mode. perf
 * does not mind: it only ever reads the guard's count.
 */
void upmu_x86_silence_guard(const struct upmu_hw *hw)
{
	u32 msr = x86_select_msr(&hw->pmu, hw->guard.nr);
	u64 select;

	if (hw->guard.width)
		return;
	select = x86_read(msr);
	/* One that counts in some mode belongs to whoever has displaced the guard. */
	if ((select & (X86_SELECT_ENABLE | X86_SELECT_USER | X86_SELECT_KERNEL)) ==
	    X86_SELECT_ENABLE)
		x86_write(msr, select & ~X86_SELECT_ENABLE);
}

void upmu_x86_forget_overflows(const struct upmu_hw *hw)
{
	const u64 awaited = X86_SELECT_ENABLE | X86_SELECT_INTERRUPT;

	if (x86_is_intel() || !(hw->pmu.features & X86_GLOBAL_CONTROL))
		return;
	upmu_for_each_counter(nr, x86_read(AMD_GLOBAL_STATUS) & upmu_hw_counters(hw)) {
		if ((x86_read(x86_select_msr(&hw->pmu, nr)) & awaited) != awaited)
			x86_write(AMD_GLOBAL_STATUS_CLEAR, upmu_bit(nr));
	}
}

void upmu_x86_extra_written(unsigned int nr, enum upmu_intel_extra extra, u64 value)
{
	this_cpu_write(their_extras[nr][extra], value);
}

/* perf leaves these set when an event ends, and a counter would be reloaded at its next wrap. */
static void counters_clear_extras(const struct upmu_hw *hw)
{
	for (unsigned int extra = 0; extra < INTEL_EXTRAS; extra++) {
		upmu_for_each_counter(nr, hw->pmu.with_extra[extra] & upmu_hw_counters(hw)) {
			upmu_x86_extra_written(nr, extra, x86_read(x86_extra_msr(nr, extra)));
			x86_write(x86_extra_msr(nr, extra), 0);
		}
	}
}

static void counters_restore_extras(const struct upmu_hw *hw)
{
	for (unsigned int extra = 0; extra < INTEL_EXTRAS; extra++) {
		upmu_for_each_counter(nr, hw->pmu.with_extra[extra] & upmu_hw_counters(hw))
			x86_write(x86_extra_msr(nr, extra), this_cpu_read(their_extras[nr][extra]));
	}
}

/* The guard has displaced all of perf's events, so a counter that still runs is someone else's. */
static void counters_reserve(struct upmu_hw *hw)
{
	const struct upmu_pmu_caps *pmu = &hw->pmu;
	u64 running = 0;

	if (pmu->fixed) {
		hw->saved_control[0] = x86_read(INTEL_FIXED_CONTROL);
		running |= hw->saved_control[0] & FIXED_ALL_MODES;
		x86_write(INTEL_FIXED_CONTROL, 0);
	}
	upmu_for_each_counter(nr, upmu_hw_counters(hw)) {
		if (nr < X86_FIXED) {
			hw->saved_select[nr] = x86_read(x86_select_msr(pmu, nr));
			running |= hw->saved_select[nr] & X86_SELECT_ENABLE;
			x86_write(x86_select_msr(pmu, nr), 0);
		}
		x86_write(x86_count_msr(pmu, nr), 0);
	}
	hw->found_running = running;
	counters_clear_extras(hw);
	upmu_x86_silence_guard(hw);
}

/* Unless a register is 0, whoever has taken over is using it. */
static void counters_restore_if_unused(u32 msr, u64 saved)
{
	if (saved && !x86_read(msr))
		x86_write(msr, saved);
}

/* The counts stay zero: perf believes that it has cleared them, so that nobody reads old ones. */
static void counters_release(struct upmu_hw *hw)
{
	upmu_x86_forget_overflows(hw);
	counters_restore_extras(hw);
	upmu_for_each_counter(nr, upmu_hw_counters(hw) & GENERAL_COUNTERS)
		counters_restore_if_unused(x86_select_msr(&hw->pmu, nr), hw->saved_select[nr]);
	if (hw->pmu.fixed)
		counters_restore_if_unused(INTEL_FIXED_CONTROL, hw->saved_control[0]);
}

static void counters_load(struct upmu_hw *hw, const struct upmu_hw_config *config, const u64 *value)
{
	const struct upmu_pmu_caps *pmu = &hw->pmu;
	u64 fixed = 0;

	for (unsigned int i = 0; i < config->count; i++) {
		const struct upmu_counter *counter = &config->counter[i];
		u64 count = value[i] & upmu_width_mask(counter->width);

		if (counter->nr == hw->guard.nr)
			continue;
		if (counter->nr >= X86_FIXED) {
			x86_write(x86_count_msr(pmu, counter->nr), count);
			fixed |= counters_fixed_field(counter);
			continue;
		}
		/* Where the count cannot be restored, the next read() sees it go on from elsewhere. */
		x86_write(x86_count_msr(pmu, counter->nr),
			  pmu->features & X86_FULL_WRITES ? count : 0);
		x86_write(x86_select_msr(pmu, counter->nr), counter->select | X86_SELECT_ENABLE);
	}
	if (fixed)
		x86_write(INTEL_FIXED_CONTROL, fixed);
}

static void counters_read_counts(struct upmu_hw *hw, const struct upmu_hw_config *config,
				 u64 *value)
{
	for (unsigned int i = 0; i < config->count; i++) {
		const struct upmu_counter *counter = &config->counter[i];

		value[i] = upmu_extend(value[i], native_read_pmc(counters_index(counter->nr)),
				       counter->width);
	}
}

static void counters_unload(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 *value)
{
	if (config->direct >> X86_FIXED)
		x86_write(INTEL_FIXED_CONTROL, 0);
	upmu_for_each_counter(nr, config->direct & GENERAL_COUNTERS)
		x86_write(x86_select_msr(&hw->pmu, nr), 0);
	counters_read_counts(hw, config, value);
	upmu_for_each_counter(nr, config->direct)
		x86_write(x86_count_msr(&hw->pmu, nr), 0);
}

static bool counters_still_selected(const struct upmu_pmu_caps *pmu,
				    const struct upmu_counter *counter)
{
	if (counter->nr < X86_FIXED)
		return x86_read(x86_select_msr(pmu, counter->nr)) ==
		       (counter->select | X86_SELECT_ENABLE);
	return (x86_read(INTEL_FIXED_CONTROL) & FIXED_FIELD << counters_fixed_shift(counter->nr)) ==
	       counters_fixed_field(counter);
}

static bool counters_read_back(const struct upmu_hw *hw, const struct upmu_hw_config *config)
{
	const struct upmu_pmu_caps *pmu = &hw->pmu;
	u64 needed = config->direct | upmu_bit(hw->guard.nr);

	for (unsigned int i = 0; i < config->count; i++) {
		struct upmu_counter counter = config->counter[i];

		/* Some kernels turn the interrupt on whenever they start an event, the guard too. */
		if (counter.nr == hw->guard.nr)
			counter.select |=
				x86_read(x86_select_msr(pmu, counter.nr)) & X86_SELECT_INTERRUPT;
		if (!counters_still_selected(pmu, &counter))
			return false;
	}
	upmu_for_each_counter(nr, pmu->general & ~needed) {
		if (x86_read(x86_select_msr(pmu, nr)) & X86_SELECT_ENABLE)
			return false;
	}
	if (!(pmu->features & X86_GLOBAL_CONTROL))
		return true;
	/* With no configuration loaded, a lease may yet load one on any counter. */
	if (!config->count)
		needed = upmu_bit(hw->guard.nr) | (pmu->general & 1);
	return (x86_read(x86_global_control_msr()) & needed) == needed;
}

void upmu_x86_suspect(void)
{
	this_cpu_write(last_read_back, jiffies - 1);
}

static bool counters_intact(struct upmu_hw *hw, const struct upmu_hw_config *config, bool thorough)
{
	if (!thorough && __this_cpu_read(last_read_back) == jiffies)
		return true;
	__this_cpu_write(last_read_back, jiffies);
	return counters_read_back(hw, config);
}

static void counters_abandon(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 counters)
{
	const struct upmu_pmu_caps *pmu = &hw->pmu;

	for (unsigned int i = 0; i < config->count; i++) {
		const struct upmu_counter *counter = &config->counter[i];
		unsigned int nr = counter->nr;

		if (!(counters & upmu_bit(nr)) || !counters_still_selected(pmu, counter))
			continue;
		if (nr < X86_FIXED)
			x86_write(x86_select_msr(pmu, nr), 0);
		else
			x86_write(INTEL_FIXED_CONTROL,
				  x86_read(INTEL_FIXED_CONTROL) &
					  ~(FIXED_FIELD << counters_fixed_shift(nr)));
		x86_write(x86_count_msr(pmu, nr), 0);
	}
	counters_release(hw);
}

#define X86_OPERATIONS                                                                     \
	.index = counters_index, .reserve = counters_reserve, .release = counters_release, \
	.load = counters_load, .read = counters_read_counts, .unload = counters_unload,    \
	.intact = counters_intact, .abandon = counters_abandon

/* Both guards select retired branches, which any general counter can count, in no mode. */
const struct upmu_pmu_ops upmu_intel = {
	.family = UPMU_FAMILY_INTEL,
	.idle_select = 0xc4,
	.describe = counters_intel_describe,
	.encode = upmu_intel_encode,
	X86_OPERATIONS,
};

const struct upmu_pmu_ops upmu_amd = {
	.family = UPMU_FAMILY_AMD,
	.idle_select = 0xc2,
	.describe = counters_amd_describe,
	.encode = upmu_amd_encode,
	X86_OPERATIONS,
};
