# SPDX-License-Identifier: GPL-2.0
obj-m := upmu.o

upmu-y := $(addprefix kmod/,announce.o assign.o cpu.o device.o event.o layout.o lease.o lock.o \
	main.o mode.o netlink.o page.o reply.o request.o reserve.o sysctl.o syswide.o task.o \
	tracepoint.o watchdog.o)
upmu-$(CONFIG_ARM64) += $(addprefix kmod/arm64/,apple.o driver.o hooks.o pmuv3.o)
upmu-$(CONFIG_X86_64) += $(addprefix kmod/x86/,access.o counters.o hooks.o models.o rules.o \
	suspend.o watch.o)

ccflags-y := -DUPMU_VERSION='"$(shell cat $(src)/VERSION)"' '-Dpr_fmt(format)="upmu: " format'
include $(src)/kmod/compat.mk
