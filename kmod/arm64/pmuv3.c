// SPDX-License-Identifier: GPL-2.0
/* The back end for Arm's architectural PMU. */
#include <linux/bitops.h>
#include <asm/barrier.h>
#include <asm/cputype.h>
#include <asm/virt.h>

#include "../arch.h"
#include "pmuv3.h"
#include "pmuv3_regs.h"

#define READ_ONLY_ACCESS (PMUV3_USER_CR | PMUV3_USER_ER)
#define PMCR_MODE (PMUV3_PMCR_D | PMUV3_PMCR_LC | PMUV3_PMCR_LP)
#define ALL_COUNTERS 0xffffffffULL
#define EXTENDED_EVENTS 0x4000

enum {
	SAVED_PMCR,
	SAVED_ENABLED,
	SAVED_INTERRUPTS
};

static unsigned int pmuv3_version(void)
{
	return PMUV3_VERSION(read_sysreg(id_aa64dfr0_el1));
}

bool upmu_pmuv3_present(void)
{
	return pmuv3_version() && pmuv3_version() != PMUV3_VERSION_OTHER;
}

static const char *pmuv3_describe(struct upmu_pmu_caps *pmu)
{
	unsigned int count;
	u64 low, high;

	if (!upmu_pmuv3_present())
		return UPMU_NO_PMU;
	count = PMUV3_PMCR_N(read_sysreg(pmcr_el0));
	low = read_sysreg(pmceid0_el0);
	high = read_sysreg(pmceid1_el0);

	pmu->type = read_cpuid_id() & MIDR_CPU_MODEL_MASK;
	pmu->version = pmuv3_version();
	pmu->general = upmu_bit(count) - 1;
	pmu->general_width = pmu->version >= PMUV3_VERSION_3_5 ? 64 : 32;
	pmu->fixed = upmu_bit(PMUV3_CYCLES);
	pmu->fixed_width = 64;
	pmu->guard = count ? count - 1 : PMUV3_CYCLES;
	/* perf restarts a 32-bit counter every 2^31 events, but leaves this one alone. */
	pmu->shared_guard = PMUV3_CYCLES;
	pmu->events[0] = (u32)low | high << 32;
	pmu->events[1] = low >> 32 | (high & ~ALL_COUNTERS);
	return NULL;
}

/* The CPU lists which of the common events it has. Of its own events it says nothing. */
static bool pmuv3_has_event(const struct upmu_pmu_caps *pmu, u64 code)
{
	if (code < 64)
		return pmu->events[0] & upmu_bit(code);
	if (code - EXTENDED_EVENTS < 64)
		return pmu->events[1] & upmu_bit(code - EXTENDED_EVENTS);
	/* Before PMUv3.1, event numbers have ten bits. */
	return code <= (pmu->version < PMUV3_VERSION_3_1 ? 0x3ff : PMUV3_EVENT_MASK);
}

static const char *pmuv3_encode(const struct upmu_pmu_caps *pmu, u64 code, u32 filter,
				bool per_thread, struct upmu_hw_event *encoding)
{
	if (code != PMUV3_EVENT_CYCLES && !pmuv3_has_event(pmu, code))
		return "does not exist";
	if (code == PMUV3_EVENT_CHAIN)
		return "only joins two counters, and counts nothing of its own";
	encoding->allowed = pmu->general | (code == PMUV3_EVENT_CYCLES ? pmu->fixed : 0);
	encoding->select = code;
	if (!(filter & UPMU_FILTER_USER))
		encoding->select |= PMUV3_EXCLUDE_EL0;
	if (!(filter & UPMU_FILTER_KERNEL))
		encoding->select |= PMUV3_EXCLUDE_EL1;
	else if (is_kernel_in_hyp_mode())
		encoding->select |= PMUV3_COUNT_EL2;
	return NULL;
}

static u32 pmuv3_index(unsigned int counter)
{
	return counter;
}

static u64 pmuv3_pmcr_mode(const struct upmu_hw *hw)
{
	return PMUV3_PMCR_LC | (hw->pmu.general_width == 64 ? PMUV3_PMCR_LP : 0);
}

static void pmuv3_set_pmcr_mode(u64 mode)
{
	write_sysreg((read_sysreg(pmcr_el0) & ~PMCR_MODE) | (mode & PMCR_MODE), pmcr_el0);
	isb();
}

static void pmuv3_stop(u64 counters)
{
	write_sysreg(counters, pmcntenclr_el0);
	write_sysreg(counters, pmintenclr_el1);
	isb();
}

static void pmuv3_zero(u64 counters)
{
	upmu_for_each_counter(nr, counters)
		pmuv3_write_count(nr, 0);
	write_sysreg(counters, pmovsclr_el0);
}

static void pmuv3_reserve(struct upmu_hw *hw)
{
	u64 counters = upmu_hw_counters(hw);

	hw->saved_control[SAVED_PMCR] = read_sysreg(pmcr_el0);
	hw->saved_control[SAVED_ENABLED] = read_sysreg(pmcntenset_el0) & counters;
	hw->saved_control[SAVED_INTERRUPTS] = read_sysreg(pmintenset_el1) & counters;
	pmuv3_stop(counters);
	upmu_for_each_counter(nr, counters) {
		hw->saved_select[nr] = pmuv3_read_select(nr);
		hw->saved_count[nr] = pmuv3_read_count(nr);
	}
	pmuv3_zero(counters);
	pmuv3_set_pmcr_mode(pmuv3_pmcr_mode(hw));
}

static void pmuv3_release(struct upmu_hw *hw)
{
	upmu_for_each_counter(nr, upmu_hw_counters(hw)) {
		pmuv3_write_select(nr, hw->saved_select[nr]);
		pmuv3_write_count(nr, hw->saved_count[nr]);
	}
	pmuv3_set_pmcr_mode(hw->saved_control[SAVED_PMCR]);
	write_sysreg(hw->saved_control[SAVED_INTERRUPTS], pmintenset_el1);
	write_sysreg(hw->saved_control[SAVED_ENABLED], pmcntenset_el0);
}

/*
 * KVM flags a guest's wrap when a host event, made at the last write, reaches the end of its period.
 * For a count of 0 that period is 0, which never ends.
 */
static void pmuv3_write_narrow(unsigned int nr, u32 count)
{
	pmuv3_write_count(nr, max(count, 1U));
}

static void pmuv3_load(struct upmu_hw *hw, const struct upmu_hw_config *config, const u64 *value)
{
	for (unsigned int i = 0; i < config->count; i++) {
		const struct upmu_counter *counter = &config->counter[i];

		if (counter->nr == hw->guard.nr)
			continue;
		pmuv3_write_select(counter->nr, counter->select);
		if (counter->width == 32)
			pmuv3_write_narrow(counter->nr, value[i]);
		else
			pmuv3_write_count(counter->nr, value[i]);
	}
	write_sysreg(config->direct, pmovsclr_el0);
	write_sysreg(config->narrow, pmintenset_el1);
	isb();
	write_sysreg(config->direct, pmcntenset_el0);
}

u64 upmu_pmuv3_overflows(void)
{
	return read_sysreg(pmovsclr_el0);
}

void upmu_pmuv3_set_overflow(unsigned int counter, bool set)
{
	if (set)
		write_sysreg(upmu_bit(counter), pmovsset_el0);
	else
		write_sysreg(upmu_bit(counter), pmovsclr_el0);
	isb();
}

void upmu_pmuv3_mask_overflows(u64 counters)
{
	write_sysreg(counters, pmintenclr_el1);
	isb();
}

/* Returns the counters that had wrapped. */
static u64 pmuv3_fold(const struct upmu_hw_config *config, u64 *value)
{
	u64 read[UPMU_MAX_EVENTS];
	u64 wrapped, now = upmu_pmuv3_overflows() & config->narrow;

	/* Until the flags belong to the counts. A flag cannot clear, so this ends. */
	do {
		wrapped = now;
		for (unsigned int i = 0; i < config->count; i++)
			read[i] = pmuv3_read_count(config->counter[i].nr);
		isb();
		now = upmu_pmuv3_overflows() & config->narrow;
	} while (now != wrapped);

	for (unsigned int i = 0; i < config->count; i++) {
		const struct upmu_counter *counter = &config->counter[i];

		if (counter->width == 64)
			value[i] = read[i];
		else
			value[i] = ((value[i] >> 32) + (wrapped >> counter->nr & 1)) << 32 |
				   (u32)read[i];
	}
	return wrapped;
}

static void pmuv3_read(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 *value)
{
	u64 wrapped = pmuv3_fold(config, value);

	if (!wrapped)
		return;
	/*
	 * Left alone, KVM would raise the next flag a lap after the last write, and not at the next
	 * wrap. That can be at once, so the flags are cleared afterwards.
	 */
	upmu_for_each_counter(nr, wrapped)
		pmuv3_write_narrow(nr, pmuv3_read_count(nr));
	write_sysreg(wrapped, pmovsclr_el0);
	isb();
	/* They are on already; but a VHE host's new events count user mode only after this. */
	write_sysreg(wrapped, pmcntenset_el0);
	write_sysreg(wrapped, pmintenset_el1);
}

static void pmuv3_unload(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 *value)
{
	pmuv3_stop(config->direct);
	pmuv3_fold(config, value);
	pmuv3_zero(config->direct);
}

static bool pmuv3_still_selected(const struct upmu_counter *counter)
{
	u64 compared = counter->nr == PMUV3_CYCLES ? ~(u64)PMUV3_EVENT_MASK : ~0ULL;

	return !((pmuv3_read_select(counter->nr) ^ counter->select) & compared);
}

static bool pmuv3_intact(struct upmu_hw *hw, const struct upmu_hw_config *config, bool thorough)
{
	u64 pmcr = read_sysreg(pmcr_el0) & (PMCR_MODE | PMUV3_PMCR_E);
	u64 enabled = read_sysreg(pmcntenset_el0) & (hw->pmu.general | hw->pmu.fixed);

	if (pmcr != (pmuv3_pmcr_mode(hw) | PMUV3_PMCR_E) ||
	    enabled != (config->direct | upmu_bit(hw->guard.nr)))
		return false;
	/* A wrap that interrupts nobody could go unseen. One that is pending may be masked. */
	if (config->narrow & ~(read_sysreg(pmintenset_el1) | upmu_pmuv3_overflows()))
		return false;
	for (unsigned int i = 0; i < config->count; i++) {
		if (!pmuv3_still_selected(&config->counter[i]))
			return false;
	}
	/* Write access that the module did not find there. */
	return upmu_arch_guest_loaded() || !hw->access_open ||
	       !(read_sysreg(pmuserenr_el0) & PMUV3_USER_EN);
}

static void pmuv3_abandon(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 counters)
{
	write_sysreg(counters, pmintenclr_el1);
	/* Another enable module turns the cycle counter on, perhaps with our very filter. */
	if (read_sysreg(pmuserenr_el0) & PMUV3_USER_EN)
		return;
	for (unsigned int i = 0; i < config->count; i++) {
		if (!pmuv3_still_selected(&config->counter[i]))
			counters &= ~upmu_bit(config->counter[i].nr);
	}
	pmuv3_stop(counters);
	pmuv3_zero(counters);
}

bool upmu_pmuv3_perf_opened_access(void)
{
	return read_sysreg(pmuserenr_el0);
}

static void pmuv3_set_access(struct upmu_hw *hw, bool open)
{
	u64 now = read_sysreg(pmuserenr_el0);
	bool rewritten = hw->access_open && now != READ_ONLY_ACCESS;
	u64 wanted;

	if (!hw->access_open || rewritten)
		hw->their_access = now;
	hw->access_open = open;
	/* Linux never sets EN. Whoever did has left the counters readable, and is not fought. */
	if (!open || (rewritten && now & PMUV3_USER_EN))
		wanted = hw->their_access;
	else
		wanted = READ_ONLY_ACCESS;
	if (wanted != now)
		write_sysreg(wanted, pmuserenr_el0);
}

const struct upmu_pmu_ops upmu_pmuv3 = {
	.family = UPMU_FAMILY_PMUV3,
	/* KVM spends one of the host's counters on any other event. */
	.idle_select = PMUV3_EVENT_SW_INCR | PMUV3_EXCLUDE_EL0 | PMUV3_EXCLUDE_EL1,
	.describe = pmuv3_describe,
	.encode = pmuv3_encode,
	.index = pmuv3_index,
	.reserve = pmuv3_reserve,
	.release = pmuv3_release,
	.load = pmuv3_load,
	.read = pmuv3_read,
	.unload = pmuv3_unload,
	.intact = pmuv3_intact,
	.abandon = pmuv3_abandon,
	.set_access = pmuv3_set_access,
};
