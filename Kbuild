# SPDX-License-Identifier: GPL-2.0
obj-m := upmu.o

# From the bottom layer up: an object uses only those before it.
upmu-y := $(addprefix kmod/,state.o assign.o request.o page.o tracepoint.o sysctl.o)
upmu-$(CONFIG_X86_64) += $(addprefix kmod/x86/,models.o rules.o counters.o pmu.o)
upmu-$(CONFIG_ARM64) += $(addprefix kmod/arm64/,apple.o pmuv3.o pmu.o)
upmu-y += $(addprefix kmod/,event.o cpu.o)
upmu-$(CONFIG_X86_64) += $(addprefix kmod/x86/,access.o watch.o suspend.o hooks.o)
upmu-$(CONFIG_ARM64) += $(addprefix kmod/arm64/,driver.o hooks.o)
upmu-y += $(addprefix kmod/,verify.o layout.o reserve.o task.o lease.o syswide.o)
upmu-y += $(addprefix kmod/,device.o netlink.o main.o)

ccflags-y := -DUPMU_VERSION='"$(shell cat $(src)/VERSION)"' '-Dpr_fmt(format)="upmu: " format'
include $(src)/kmod/compat.mk
