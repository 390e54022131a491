/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of the PMU of Apple's M1 and M2, and of what Linux does to it. It shares no definition with
 * the back end. Any other register, a PMUv3 one above all, fails the test.
 *
 * A write is felt by the counting hardware only after the next ISB or return to user space.
 */
#ifndef UPMU_TESTS_APPLE_MODEL_H
#define UPMU_TESTS_APPLE_MODEL_H

#include <string.h>

#include "kernel.h"

#define MODEL_M1 0x611f0231
#define MODEL_M2 0x611f0330
#define MODEL_ACCESS (1ULL << 30)
#define MODEL_FIQ_MODE (4ULL << 8)

struct model_registers {
	u64 pmcr0, pmcr1, pmesr[2], pmc[10];
};

static struct {
	u32 midr;
	struct model_registers now, felt;
	unsigned int accesses;
} model;

#define sys_reg(op0, op1, crn, crm, op2) "S" #op0 "_" #op1 "_C" #crn "_C" #crm "_" #op2

static inline u64 *model_register(const char *name)
{
	static const char *const counters[] = { "S3_2_C15_C0_0", "S3_2_C15_C1_0", "S3_2_C15_C2_0",
						"S3_2_C15_C3_0", "S3_2_C15_C4_0", "S3_2_C15_C5_0",
						"S3_2_C15_C6_0", "S3_2_C15_C7_0", "S3_2_C15_C9_0",
						"S3_2_C15_C10_0" };

	model.accesses++;
	for (int nr = 0; nr < 10; nr++) {
		if (!strcmp(name, counters[nr]))
			return &model.now.pmc[nr];
	}
	if (!strcmp(name, "S3_1_C15_C0_0"))
		return &model.now.pmcr0;
	if (!strcmp(name, "S3_1_C15_C1_0"))
		return &model.now.pmcr1;
	if (!strcmp(name, "S3_1_C15_C5_0"))
		return &model.now.pmesr[0];
	assert_string_equal(name, "S3_1_C15_C6_0");
	return &model.now.pmesr[1];
}

static inline u64 model_enable_bit(int nr)
{
	return 1ULL << (nr < 8 ? nr : nr + 24);
}

static inline u64 model_interrupt_bit(int nr)
{
	return 1ULL << (nr < 8 ? nr + 12 : nr + 36);
}

static inline u64 model_mode_bit(int nr, bool kernel)
{
	return 1ULL << ((nr < 8 ? nr + 8 : nr + 32) + (kernel ? 8 : 0));
}

static inline unsigned int model_event(const struct model_registers *regs, int nr)
{
	if (nr < 2)
		return nr ? 0x8c : 0x02;
	return nr < 6 ? regs->pmesr[0] >> 8 * (nr - 2) & 0xff :
			regs->pmesr[1] >> 8 * (nr - 6) & 0xff;
}

/* A counter's count, event and modes may change only while it is stopped, and felt to be. */
static inline void model_check_order(void)
{
	for (int nr = 0; nr < 10; nr++) {
		u64 modes = model_mode_bit(nr, false) | model_mode_bit(nr, true);

		if (!((model.now.pmcr0 | model.felt.pmcr0) & model_enable_bit(nr)))
			continue;
		assert_int_equal(model.now.pmc[nr], model.felt.pmc[nr]);
		assert_int_equal(model_event(&model.now, nr), model_event(&model.felt, nr));
		assert_int_equal(model.now.pmcr1 & modes, model.felt.pmcr1 & modes);
	}
}

static inline u64 model_mask(void)
{
	return model.midr == MODEL_M1 ? (1ULL << 48) - 1 : ~0ULL;
}

static inline u64 read_sysreg_s(const char *name)
{
	return *model_register(name);
}

static inline void write_sysreg_s(u64 value, const char *name)
{
	*model_register(name) = value;
	for (int nr = 0; nr < 10; nr++)
		assert_int_equal(model.now.pmc[nr] & ~model_mask(), 0);
	model_check_order();
}

static inline void isb(void)
{
	model.felt = model.now;
}

static inline u32 read_cpuid_id(void)
{
	return model.midr;
}

/* The counters that can count an event, from the table in Linux's apple_m1_cpu_pmu.c. */
static inline u64 model_affinity(unsigned int event)
{
	const char *only_7 = "\x01\x96\x97\x9a\x9b\x9f";
	const char *only_5_6_7 =
		"\x8d\x8e\x8f\x90\x93\x94\x95\x98\x99\x9c\xbf\xc0\xc1\xc4\xc5\xc6\xc8\xca\xcb";
	const char *only_2_4_6 = "\xf5\xf6\xf7\xfd";

	if (event == 0x02)
		return 0x3fd;
	if (event == 0x8c)
		return 0x082;
	if (event == 0xf8)
		return 0x0fc;
	if (event && strchr(only_7, (int)event))
		return 0x080;
	if (event && strchr(only_5_6_7, (int)event))
		return 0x0e0;
	return event && strchr(only_2_4_6, (int)event) ? 0x054 : 0x3fc;
}

/* The core runs: event e happens (e + 1) * times. On the wrong counter it counts nothing. */
static inline void model_work(bool kernel, u64 times)
{
	isb();
	for (int nr = 0; nr < 10; nr++) {
		unsigned int event = model_event(&model.now, nr);

		if (model.now.pmcr0 & model_enable_bit(nr) &&
		    model.now.pmcr1 & model_mode_bit(nr, kernel) && model_affinity(event) >> nr & 1)
			model.now.pmc[nr] =
				(model.now.pmc[nr] + (event + 1) * times) & model_mask();
	}
	isb();
}

/* perf starts an event with this hw.config_base. */
static inline void model_perf_starts(int nr, u64 config)
{
	model.now.pmcr1 &= ~(model_mode_bit(nr, false) | model_mode_bit(nr, true));
	model.now.pmcr1 |= (config & 0x100 ? model_mode_bit(nr, false) : 0) |
			   (config & 0x200 ? model_mode_bit(nr, true) : 0);
	if (nr >= 2)
		((u8 *)&model.now.pmesr[nr >= 6])[nr >= 6 ? nr - 6 : nr - 2] = (u8)config;
	model.now.pmc[nr] = (1ULL << 46) + 1;
	model.now.pmcr0 |= model_enable_bit(nr) | model_interrupt_bit(nr) | MODEL_FIQ_MODE;
	isb();
}

static inline void model_perf_stops(int nr)
{
	model.now.pmcr0 &= ~(model_enable_bit(nr) | model_interrupt_bit(nr));
	isb();
}

/* After an idle period. If the power was off, the registers held anything. */
static inline void model_perf_resets(bool power_was_off)
{
	if (power_was_off)
		model.now = (struct model_registers){ 0, ~0ULL, { 0x5a5a5a5a, 0xa5a5a5a5 }, { 0 } };
	model.now.pmcr0 &= ~(7ULL << 8);
	for (int nr = 0; nr < 10; nr++) {
		model.now.pmc[nr] = 0;
		model_perf_stops(nr);
	}
}

#endif
