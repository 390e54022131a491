# SPDX-License-Identifier: MIT
# What is handed out: the module's source for DKMS, the source tarball and the Debian packages.
.PHONY: dkms-source dkms-install dkms-uninstall dist deb

RELEASE := upmu-$(VERSION)
DKMS_SOURCE = $(call target,/usr/src/$(RELEASE))
DKMS_FILES = Kbuild VERSION $(shell find kmod -name '*.[chS]' ! -name '*.mod.c' -o -name compat.mk)

dkms-source:
	$(Q)rm -rf $(DKMS_SOURCE)
	$(Q)install -D -m 644 -t $(DKMS_SOURCE) dkms/dkms.conf
	$(Q)for file in $(DKMS_FILES); do install -D -m 644 $$file $(DKMS_SOURCE)/$$file || exit; done

# With DESTDIR there is no kernel to build for, so only the source is put in place.
dkms-install:
	$(Q)$(if $(DESTDIR),:,dkms/manage check $(KERNELRELEASE))
	$(Q)$(if $(DESTDIR),:,dkms/manage remove)
	$(Q)$(MAKE) --no-print-directory dkms-source
	$(Q)$(if $(DESTDIR),:,dkms/manage install $(KERNELRELEASE))

dkms-uninstall:
	$(Q)$(if $(DESTDIR),rm -rf $(DKMS_SOURCE),dkms/manage remove)

# The files that git tracks, as they are now; in an unpacked tarball, all but the build's.
list_sources = $(if $(wildcard .git),git ls-files -z,find . \( -path ./build -o -path './$(B)' \) \
	-prune -o ! -type d -printf '%P\0')
source_date = $(or $(SOURCE_DATE_EPOCH),$(if $(wildcard .git),$(shell git log -1 --format=%ct)), \
	$(shell stat -c %Y VERSION))

dist:
	$(Q)mkdir -p $(B) && $(list_sources) >$(B)/dist-files
	$(Q)LC_ALL=C sort -z $(B)/dist-files | tar -c -f $(B)/dist.tmp -I 'gzip -n' --null -T - \
		--transform 's|^|$(RELEASE)/|S' --owner=0 --group=0 --numeric-owner \
		--mode=u+w,go=rX --mtime=@$(source_date)
	$(Q)mv $(B)/dist.tmp $(B)/$(RELEASE).tar.gz && rm $(B)/dist-files
	@echo $(B)/$(RELEASE).tar.gz

deb: dist
	@tests/setup build deb
	$(Q)dkms/build-deb $(B)/$(RELEASE).tar.gz $(B)/deb
