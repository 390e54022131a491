# SPDX-License-Identifier: MIT
upmu_DESCRIPTION := Read CPU performance counters with one instruction
upmu_PACKAGES := libnl-genl-3.0
upmu_LIBS := -lpfm -lpthread
$(eval $(call library,upmu,user/lib))

# A thread may be running its destructor at any time, so dlclose() leaves it mapped.
$(B)/lib/libupmu.so.$(SOVERSION): private EXTRA_LIBS := -Wl,-z,nodelete

# Whatever CFLAGS say, a region is calibrated as an optimised caller runs it, and its start functions
# reach each other by tail calls.
$(B)/obj/user/lib/region.o $(B)/obj/user/lib/source/fast.o $(B)/obj/user/lib/ffi.o: EXTRA_CFLAGS := \
	-O2 -foptimize-sibling-calls -fno-stack-protector -fno-lto
