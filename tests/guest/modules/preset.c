// SPDX-License-Identifier: GPL-2.0
/*
 * Saves a test the wait for a counter to get somewhere. Writing "INDEX VALUE" to the parameter
 * "counter" sets that counter of the writer's CPU. Writing to "stop" stops all of its counters, on
 * Intel and Arm, as a hypervisor might.
 */
#include <linux/module.h>

#ifdef CONFIG_X86_64
#include <asm/processor.h>

#define FIXED 0x40000000

static int write_counter(u32 index, u64 value)
{
	u32 msr = 0xc0010201 + 2 * index;

	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		msr = index & FIXED ? 0x309 + index - FIXED : 0x4c1 + index;
	/* upmu watches the kernel's own way of writing, and would give the core up. */
	asm volatile("wrmsr" : : "c"(msr), "a"(lower_32_bits(value)), "d"(upper_32_bits(value)));
	return 0;
}

static int stop_counters(const char *text, const struct kernel_param *param)
{
	asm volatile("wrmsr" : : "c"(MSR_CORE_PERF_GLOBAL_CTRL), "a"(0), "d"(0));
	return 0;
}
#else
#include <asm/sysreg.h>

#define APPLE_PMC1 0x101

static int write_counter(u32 index, u64 value)
{
	if (index == APPLE_PMC1)
		write_sysreg_s(value, sys_reg(3, 2, 15, 1, 0));
	else if (index == 0)
		write_sysreg(value, pmevcntr0_el0);
	else
		return -EINVAL;
	return 0;
}

static int stop_counters(const char *text, const struct kernel_param *param)
{
	write_sysreg(U32_MAX, pmcntenclr_el0);
	return 0;
}
#endif

static int set_counter(const char *text, const struct kernel_param *param)
{
	u32 index;
	u64 value;

	return sscanf(text, "%u %llu", &index, &value) == 2 ? write_counter(index, value) : -EINVAL;
}

module_param_call(counter, set_counter, NULL, NULL, 0200);
module_param_call(stop, stop_counters, NULL, NULL, 0200);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Sets a counter for upmu's tests");
