# SPDX-License-Identifier: GPL-2.0
# Probes for compat.h. Stable kernels backport interfaces, so version numbers say too little.

# upmu_probe NAME,HEADER,PATTERN
upmu_probe = $(shell grep -qs '$3' $(srctree)/include/$2 && echo -DUPMU_HAVE_$1)

ccflags-y += $(call upmu_probe,SWITCH_STATE,trace/events/sched.h,unsigned int prev_state)
ccflags-y += $(call upmu_probe,EXIT_GROUP_DEAD,trace/events/sched.h,bool group_dead)
ccflags-y += $(call upmu_probe,SYSCORE_DATA,linux/syscore_ops.h,^struct syscore {)
ccflags-y += $(call upmu_probe,ARM_PLAIN_IDX,linux/perf/arm_pmuv3.h,define.ARMV8_PMU_CYCLE_IDX)
ccflags-y += $(call upmu_probe,CPUID_API,../arch/x86/include/asm/cpuid/api.h,cpuid_count)

# Before 5.18 the kernel is built as C89.
ccflags-y += $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11)
ccflags-y += -Wno-declaration-after-statement
