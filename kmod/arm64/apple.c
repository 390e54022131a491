// SPDX-License-Identifier: GPL-2.0
/*
 * The back end for Apple's M1 and M2, which have no PMUv3 registers.
 *
 * All counters share four control registers with perf's driver and the interrupt controller's. Those
 * change only their own bits, and so does this, with interrupts off; that masks FIQs too.
 */
#include "apple.h"
#include "apple_regs.h"

#define EVENT_CYCLES 0x02
#define EVENT_INSTRUCTIONS 0x8c

#define FIXED_COUNTERS 0x003 /* cycles, then instructions */
#define GENERAL_COUNTERS 0x1fc
/*
 * The guard never shares this with an event: perf would set the count back when it overflows, which
 * on the M1 takes hours.
 */
#define GUARD_COUNTER 9

#define MIDR_MODEL 0xff0ffff0

enum {
	PMCR0,
	PMCR1,
	PMESR0,
	PMESR1,
	CONTROLS
};

/* Values of the control registers, or masks over them. */
struct apple_controls {
	u64 reg[CONTROLS];
};

/* Bits in a counter, or 0 for an unknown core. */
static unsigned int apple_width_of(u32 midr)
{
	/* An efficiency core's part number is one below its performance core's. */
	switch (upmu_is_apple(midr) ? midr >> 4 & 0xffe : 0) {
	case 0x022: /* M1 */
	case 0x024: /* M1 Pro */
	case 0x028: /* M1 Max and Ultra */
		return 48;
	case 0x032: /* M2, likewise */
	case 0x034:
	case 0x038:
		return 64;
	default:
		return 0;
	}
}

const char *upmu_apple_refusal(u32 midr, bool at_el2, bool asked_for)
{
	if (!at_el2)
		return "a virtual machine on Apple silicon has no PMU; run Linux on the machine itself";
	if (!apple_width_of(midr))
		return "the module knows the counters of Apple's M1 and M2 only; use the perf source";
	if (!asked_for)
		return "support for Apple's counters has never run on hardware, and is off; to try it, load the module with apple=1";
	return NULL;
}

static const char *apple_describe(struct upmu_pmu_caps *pmu)
{
	u32 midr = read_cpuid_id();

	if (!apple_width_of(midr))
		return upmu_apple_refusal(midr, true, true);
	pmu->type = midr & MIDR_MODEL;
	pmu->general = GENERAL_COUNTERS;
	pmu->fixed = FIXED_COUNTERS;
	pmu->general_width = apple_width_of(midr);
	pmu->fixed_width = pmu->general_width;
	pmu->guard = GUARD_COUNTER;
	pmu->shared_guard = GUARD_COUNTER;
	return NULL;
}

/* Found by experiment, by the authors of Linux's driver. They are the same on all core types. */
static const struct {
	u8 first, last;
	u16 counters;
} limits[] = {
	{ 0x01, 0x01, 0x80 },
	{ EVENT_CYCLES, EVENT_CYCLES, GENERAL_COUNTERS | 0x01 },
	{ EVENT_INSTRUCTIONS, EVENT_INSTRUCTIONS, 0x82 },
	{ 0x8d, 0x90, 0xe0 },
	{ 0x93, 0x95, 0xe0 },
	{ 0x96, 0x97, 0x80 },
	{ 0x98, 0x99, 0xe0 },
	{ 0x9a, 0x9b, 0x80 },
	{ 0x9c, 0x9c, 0xe0 },
	{ 0x9f, 0x9f, 0x80 },
	{ 0xbf, 0xc1, 0xe0 },
	{ 0xc4, 0xc6, 0xe0 },
	{ 0xc8, 0xc8, 0xe0 },
	{ 0xca, 0xcb, 0xe0 },
	{ 0xf5, 0xf7, 0x54 },
	{ 0xf8, 0xf8, 0xfc },
	{ 0xfd, 0xfd, 0x54 },
};

static const char *apple_encode(const struct upmu_pmu_caps *pmu, u64 code, u32 filter,
				bool per_thread, struct upmu_hw_event *encoding)
{
	if (code > APPLE_SELECT_EVENT)
		return "does not exist";
	encoding->allowed = pmu->general;
	for (unsigned int i = 0; i < sizeof(limits) / sizeof(*limits); i++) {
		if (code >= limits[i].first && code <= limits[i].last)
			encoding->allowed = limits[i].counters;
	}
	encoding->select = code | (filter & UPMU_FILTER_USER ? APPLE_SELECT_USER : 0) |
			   (filter & UPMU_FILTER_KERNEL ? APPLE_SELECT_KERNEL : 0);
	return NULL;
}

static u32 apple_index(unsigned int counter)
{
	return UPMU_INDEX_APPLE + counter;
}

static struct apple_controls apple_read_controls(void)
{
	return (struct apple_controls){ { read_sysreg_s(APPLE_PMCR0), read_sysreg_s(APPLE_PMCR1),
					  read_sysreg_s(APPLE_PMESR0),
					  read_sysreg_s(APPLE_PMESR1) } };
}

/* Adds the bits that make a counter run with this selection. */
static void apple_add_counter(struct apple_controls *to, unsigned int nr, u64 select)
{
	u64 counter = upmu_bit(nr);

	to->reg[PMCR0] |= APPLE_PMCR0_COUNT(counter);
	if (select & APPLE_SELECT_USER)
		to->reg[PMCR1] |= APPLE_PMCR1_USER(counter);
	if (select & APPLE_SELECT_KERNEL)
		to->reg[PMCR1] |= APPLE_PMCR1_KERNEL(counter);
	if (nr >= 2)
		to->reg[PMESR0 + (nr - 2) / 4] |= (select & APPLE_SELECT_EVENT) << (nr - 2) % 4 * 8;
}

/* Every bit that belongs to one of these counters. */
static struct apple_controls apple_mask_of(u64 counters)
{
	struct apple_controls mask = { { [PMCR0] = APPLE_PMCR0_INTERRUPT(counters) } };

	upmu_for_each_counter(nr, counters)
		apple_add_counter(&mask, nr, ~0ULL);
	return mask;
}

/* With no interrupts: these counters are too wide to need them. */
static struct apple_controls apple_controls_of(const struct upmu_hw_config *config)
{
	struct apple_controls wanted = { 0 };

	for (unsigned int i = 0; i < config->count; i++)
		apple_add_counter(&wanted, config->counter[i].nr, config->counter[i].select);
	return wanted;
}

/* Sets the bits of these counters, which are stopped. They start last, once all else is felt. */
static void apple_start(u64 counters, const u64 *wanted)
{
	struct apple_controls now = apple_read_controls(), mask = apple_mask_of(counters);

	for (unsigned int i = 0; i < CONTROLS; i++)
		now.reg[i] = (now.reg[i] & ~mask.reg[i]) | (wanted[i] & mask.reg[i]);
	write_sysreg_s(now.reg[PMESR0], APPLE_PMESR0);
	write_sysreg_s(now.reg[PMESR1], APPLE_PMESR1);
	write_sysreg_s(now.reg[PMCR1], APPLE_PMCR1);
	isb();
	write_sysreg_s(now.reg[PMCR0], APPLE_PMCR0);
	isb();
}

static void apple_stop(u64 counters)
{
	u64 bits = APPLE_PMCR0_COUNT(counters) | APPLE_PMCR0_INTERRUPT(counters);

	write_sysreg_s(read_sysreg_s(APPLE_PMCR0) & ~bits, APPLE_PMCR0);
	isb();
}

static void apple_zero(u64 counters)
{
	upmu_for_each_counter(nr, counters)
		apple_write_count(nr, 0);
	isb();
}

static void apple_reserve(struct upmu_hw *hw)
{
	struct apple_controls now = apple_read_controls();
	u64 counters = upmu_hw_counters(hw);

	for (unsigned int i = 0; i < CONTROLS; i++)
		hw->saved_control[i] = now.reg[i];
	apple_stop(counters);
	upmu_for_each_counter(nr, counters)
		hw->saved_count[nr] = apple_read_count(nr);
	apple_zero(counters);
}

static void apple_release(struct upmu_hw *hw)
{
	upmu_for_each_counter(nr, upmu_hw_counters(hw))
		apple_write_count(nr, hw->saved_count[nr]);
	apple_start(upmu_hw_counters(hw), hw->saved_control);
}

/* perf's driver resets every counter after each idle period, so this also runs then. */
static void apple_load(struct upmu_hw *hw, const struct upmu_hw_config *config, const u64 *value)
{
	struct apple_controls wanted = apple_controls_of(config);

	for (unsigned int i = 0; i < config->count; i++) {
		const struct upmu_counter *counter = &config->counter[i];

		apple_write_count(counter->nr, value[i] & upmu_width_mask(counter->width));
	}
	apple_start(config->direct, wanted.reg);
}

static void apple_read(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 *value)
{
	for (unsigned int i = 0; i < config->count; i++) {
		const struct upmu_counter *counter = &config->counter[i];

		value[i] = upmu_extend(value[i], apple_read_count(counter->nr), counter->width);
	}
}

static void apple_unload(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 *value)
{
	apple_stop(config->direct);
	apple_read(hw, config, value);
	apple_zero(config->direct);
}

static bool apple_controls_agree(const struct apple_controls *a, const struct apple_controls *b,
				 u64 counters)
{
	struct apple_controls mask = apple_mask_of(counters);
	u64 difference = 0;

	for (unsigned int i = 0; i < CONTROLS; i++)
		difference |= (a->reg[i] ^ b->reg[i]) & mask.reg[i];
	return !difference;
}

/* A reader may be able to write these registers, so every switch compares them all. */
static bool apple_intact(struct upmu_hw *hw, const struct upmu_hw_config *config, bool thorough)
{
	struct apple_controls now = apple_read_controls(), wanted = apple_controls_of(config);
	u64 all = upmu_hw_counters(hw) | upmu_bit(hw->guard.nr);
	u64 running = config->direct | upmu_bit(hw->guard.nr);

	return (now.reg[PMCR0] & APPLE_PMCR0_COUNT(all)) == APPLE_PMCR0_COUNT(running) &&
	       apple_controls_agree(&now, &wanted, config->direct);
}

static void apple_abandon(struct upmu_hw *hw, const struct upmu_hw_config *config, u64 counters)
{
	struct apple_controls now = apple_read_controls(), wanted = apple_controls_of(config);

	upmu_for_each_counter(nr, counters) {
		if (!apple_controls_agree(&now, &wanted, upmu_bit(nr)))
			counters &= ~upmu_bit(nr);
	}
	apple_stop(counters);
	apple_zero(counters);
}

/* The return to user space makes the change felt. */
static void apple_set_access(struct upmu_hw *hw, bool open)
{
	u64 now = read_sysreg_s(APPLE_PMCR0), wanted;

	if (!hw->access_open)
		hw->their_access = now & APPLE_PMCR0_USER_ACCESS;
	hw->access_open = open;
	wanted = (now & ~APPLE_PMCR0_USER_ACCESS) |
		 (open ? APPLE_PMCR0_USER_ACCESS : hw->their_access);
	if (wanted != now)
		write_sysreg_s(wanted, APPLE_PMCR0);
}

const struct upmu_pmu_ops upmu_apple = {
	.family = UPMU_FAMILY_APPLE,
	.idle_select = EVENT_CYCLES,
	.describe = apple_describe,
	.encode = apple_encode,
	.index = apple_index,
	.reserve = apple_reserve,
	.release = apple_release,
	.load = apple_load,
	.read = apple_read,
	.unload = apple_unload,
	.intact = apple_intact,
	.abandon = apple_abandon,
	.set_access = apple_set_access,
};
