# SPDX-License-Identifier: MIT
upmu_DESCRIPTION := Read CPU performance counters with one instruction
upmu_PACKAGES := libnl-genl-3.0
upmu_LIBS := -lpfm -lpthread
$(eval $(call library,upmu,user/lib))
