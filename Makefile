# SPDX-License-Identifier: MIT
# Each folder's build.mk holds its rules. Everything built goes under $(B).

B ?= build
VERSION := $(file <VERSION)
SOVERSION := 1

.SECONDEXPANSION:
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all clean help

all:

clean:
	rm -rf $(B)

define HELP
make                  the tool, the libraries and the examples, under $(B)/
make module           $(B)/upmu.ko, for the running kernel or for KDIR
make install          the tool, libraries, headers and manual, into PREFIX ($(PREFIX))
make uninstall        remove them
make dkms-install     the module, rebuilt by DKMS for each new kernel
make dkms-uninstall   remove it
make dist             a source tarball
make abi-baseline     record additions to the public interface
make fuzz             run the parsers' fuzzers; needs Clang with libFuzzer
make clean            remove $(B)/

These first install the Debian packages that they lack, and say which:
make demo             an example here, then with the module in an emulated machine
make test             host and guest tests; SUITES='unit guest/intel' picks some
make lint             formatting, static analysis, warnings as errors
make bench            the cost of upmu beside its peers, against the targets
make matrix           the guest tests on every supported kernel
make stress           random operations and netlink fuzzing on a debug kernel; half an hour
make deb              Debian packages, under $(B)/deb/
make test-deb         those packages in an emulated Debian system
make test-fresh       'make demo' and 'make test' in bare Debian 12 and 13 roots

Variables: B CC CFLAGS CPPFLAGS LDFLAGS CROSS_COMPILE SYSROOT KDIR ARCH
           PREFIX DESTDIR BINDIR LIBDIR INCLUDEDIR MANDIR, and V=1 to show commands
endef

help:
	@: $(info $(HELP))

include user/rules.mk
include $(sort $(wildcard kmod/build.mk user/*/build.mk))
include $(sort $(wildcard user/install.mk dkms/build.mk tests/build.mk tests/*/build.mk))
