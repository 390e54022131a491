# SPDX-License-Identifier: MIT
# Each folder's build.mk holds its rules. Everything built goes under $(B).

B ?= build
VERSION := $(file <VERSION)
SOVERSION := 1

.SECONDEXPANSION:
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all clean

all:

clean:
	rm -rf $(B)

include user/rules.mk
include $(sort $(wildcard kmod/build.mk user/*/build.mk))
include $(sort $(wildcard user/install.mk dkms/build.mk tests/build.mk tests/*/build.mk))
