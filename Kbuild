# SPDX-License-Identifier: GPL-2.0
obj-m := upmu.o

upmu-y := $(addprefix kmod/,announce.o assign.o board.o core.o device.o hold.o layout.o lease.o \
	lock.o machine.o main.o member.o mode.o netlink.o perf.o probe.o reply.o request.o setting.o \
	watchdog.o)
upmu-$(CONFIG_ARM64) += $(addprefix kmod/,apple.o arm64.o arm64_driver.o pmuv3.o)
upmu-$(CONFIG_X86_64) += $(addprefix kmod/,x86.o x86_access.o x86_counters.o x86_models.o \
	x86_rules.o x86_suspend.o x86_watch.o)

ccflags-y := -DUPMU_VERSION='"$(shell cat $(src)/VERSION)"' '-Dpr_fmt(format)="upmu: " format'
include $(src)/kmod/compat.mk
