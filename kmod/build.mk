# SPDX-License-Identifier: GPL-2.0
# Kbuild writes beside the sources, so it is given a tree of links to them.
KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_TREE := $(abspath $(B)/module)

.PHONY: module
module:
	@test -f '$(KDIR)/Makefile' || { echo "There are no kernel headers in $(KDIR);" \
		"install them (linux-headers-$$(uname -r) on Debian and Ubuntu), or set KDIR." >&2; exit 1; }
	@mkdir -p '$(MODULE_TREE)'
	@cp -rsf '$(CURDIR)/Kbuild' '$(CURDIR)/VERSION' '$(CURDIR)/kmod' '$(MODULE_TREE)'
	$(Q)$(MAKE) -C '$(KDIR)' M='$(MODULE_TREE)' $(if $(WERROR),KCFLAGS=-Werror) modules
	@cmp -s '$(MODULE_TREE)/upmu.ko' '$(B)/upmu.ko' || cp '$(MODULE_TREE)/upmu.ko' '$(B)/upmu.ko'
