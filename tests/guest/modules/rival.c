// SPDX-License-Identifier: GPL-2.0
/*
 * Another counter module. Reading its parameter "registers" gives CPU 1's PMU controls; writing one
 * of these words to "act" changes them:
 *
 *   enable   what a one-off enable module does: open access, reset and start counters
 *   stop     stop the counters
 *   divide   arm64: count one cycle in 64
 *   zero     write 0 to the first general counter; on Apple's cores, to PMC1
 *   sneak    x86: the same, but past the kernel's tracing of such writes
 *   wrap     AMD: make the first counter wrap if it counts the kernel, and then take an NMI
 */
#include <linux/module.h>
#include <linux/smp.h>

#ifdef CONFIG_X86_64
#include <asm/msr.h>
#include <asm/nmi.h>
#include <asm/processor.h>

static bool intel(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL;
}

static u32 select_msr(unsigned int nr)
{
	return intel() ? 0x186 + nr : 0xc0010200 + 2 * nr;
}

static int claim_nmi(unsigned int type, struct pt_regs *regs)
{
	return NMI_HANDLED;
}

/* Leaves the count a little higher than it was, as if a whole lap had passed. */
static void wrap_and_take_nmi(void)
{
	u64 later = __rdmsr(0xc0010201) + 10000;

	native_wrmsr(0xc0010201, ~0U, 0xffff);
	native_wrmsr(0xc0010201, (u32)later, (u32)(later >> 32));
	asm volatile("int $2");
}

static void act(void *word)
{
	if (sysfs_streq(word, "enable"))
		wrmsr(select_msr(0), intel() ? 0x43003c : 0x430076, 0);
	else if (sysfs_streq(word, "stop"))
		wrmsr(intel() ? 0x38d : select_msr(0), 0, 0);
	else if (sysfs_streq(word, "zero"))
		wrmsr(intel() ? 0xc1 : 0xc0010201, 0, 0);
	else if (sysfs_streq(word, "sneak"))
		native_wrmsr(intel() ? 0xc1 : 0xc0010201, 0, 0);
	else if (sysfs_streq(word, "wrap"))
		wrap_and_take_nmi();
}

/* The last general counter's selector is perf's to leave as it likes, but for the enable bit. */
static void describe(void *text)
{
	unsigned int nr, last = intel() ? 3 : 5;
	int length = 0;

	for (nr = 0; nr <= last; nr++)
		length += sprintf(text + length, "%llx ",
				  __rdmsr(select_msr(nr)) & (nr == last ? BIT(22) : ~0ULL));
	sprintf(text + length, "%llx\n", intel() ? __rdmsr(0x38d) : 0);
}

static int __init rival_init(void)
{
	return register_nmi_handler(NMI_UNKNOWN, claim_nmi, 0, "rival");
}

static void __exit rival_exit(void)
{
	unregister_nmi_handler(NMI_UNKNOWN, "rival");
}

module_init(rival_init);
module_exit(rival_exit);
#else
#include <asm/cputype.h>
#include <asm/sysreg.h>

#define APPLE_IMPLEMENTER 0x61
#define APPLE_PMC0 sys_reg(3, 2, 15, 0, 0)
#define APPLE_PMC1 sys_reg(3, 2, 15, 1, 0)
#define APPLE_PMCR0 sys_reg(3, 1, 15, 0, 0)
#define APPLE_PMCR1 sys_reg(3, 1, 15, 1, 0)
#define APPLE_PMESR0 sys_reg(3, 1, 15, 5, 0)
#define APPLE_PMESR1 sys_reg(3, 1, 15, 6, 0)

static void apple_act(const char *word)
{
	if (sysfs_streq(word, "enable")) {
		write_sysreg_s(0, APPLE_PMC0);
		write_sysreg_s(read_sysreg_s(APPLE_PMCR1) | BIT(8) | BIT(16), APPLE_PMCR1);
		write_sysreg_s(read_sysreg_s(APPLE_PMCR0) | BIT(0) | BIT(30), APPLE_PMCR0);
	} else if (sysfs_streq(word, "stop")) {
		write_sysreg_s(read_sysreg_s(APPLE_PMCR0) & ~BIT(0), APPLE_PMCR0);
	} else if (sysfs_streq(word, "zero")) {
		write_sysreg_s(0, APPLE_PMC1);
	}
}

/* The event and the modes of PMC9 are perf's to leave as it likes. */
static void apple_describe(char *text)
{
	sprintf(text, "%llx %llx %llx %llx\n", read_sysreg_s(APPLE_PMCR0),
		read_sysreg_s(APPLE_PMCR1) & ~(BIT(41) | BIT(49)), read_sysreg_s(APPLE_PMESR0),
		read_sysreg_s(APPLE_PMESR1) & 0xffffff);
}

static void act(void *word)
{
	if (read_cpuid_implementor() == APPLE_IMPLEMENTER) {
		apple_act(word);
	} else if (sysfs_streq(word, "enable")) {
		write_sysreg(0xd, pmuserenr_el0);
		write_sysreg(read_sysreg(pmcr_el0) | 7, pmcr_el0);
		write_sysreg(0, pmccfiltr_el0);
		write_sysreg(BIT(31), pmcntenset_el0);
	} else if (sysfs_streq(word, "stop")) {
		write_sysreg(BIT(31), pmcntenclr_el0);
	} else if (sysfs_streq(word, "divide")) {
		write_sysreg((read_sysreg(pmcr_el0) | BIT(3)) & ~BIT(6), pmcr_el0);
	} else if (sysfs_streq(word, "zero")) {
		write_sysreg(0, pmevcntr0_el0);
	}
}

static void describe(void *text)
{
	if (read_cpuid_implementor() == APPLE_IMPLEMENTER) {
		apple_describe(text);
		return;
	}
	sprintf(text, "%llx %llx %llx %llx %llx %llx %llx\n", read_sysreg(pmcr_el0),
		read_sysreg(pmuserenr_el0), read_sysreg(pmcntenset_el0),
		read_sysreg(pmintenset_el1), read_sysreg(pmccfiltr_el0),
		read_sysreg(pmevtyper0_el0), read_sysreg(pmevtyper1_el0));
}
#endif

static int set_act(const char *word, const struct kernel_param *param)
{
	return smp_call_function_single(1, act, (void *)word, 1);
}

static int get_registers(char *text, const struct kernel_param *param)
{
	return smp_call_function_single(1, describe, text, 1) ?: strlen(text);
}

module_param_call(act, set_act, NULL, NULL, 0200);
module_param_call(registers, NULL, get_registers, NULL, 0400);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A rival for upmu's tests");
