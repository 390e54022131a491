# SPDX-License-Identifier: MIT
# 'make install' and 'make uninstall', from one list of files.
.PHONY: install uninstall absolute-folders

INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
LIBEXECDIR ?= $(PREFIX)/libexec
UNITDIR ?= $(PREFIX)/lib/systemd/system
LDCONFIG ?= ldconfig

# Files that hold installed paths are written anew for each installation, and never under $(B),
# so that 'sudo make install' leaves nothing there that the user cannot replace.
space := $() $()
escape = $(subst $(space),\$(space),$1)

define pkg_config_file
prefix=$(call escape,$(PREFIX))
libdir=$(subst $(call escape,$(PREFIX))/,$${prefix}/,$(call escape,$(LIBDIR)))
includedir=$(subst $(call escape,$(PREFIX))/,$${prefix}/,$(call escape,$(INCLUDEDIR)))

Name: $1
Description: $($1_DESCRIPTION)
Version: $(VERSION)
Requires: $($1_USES)
Requires.private: $($1_PACKAGES)
Cflags: -I$${includedir}
Libs: -L$${libdir} -l$1
Libs.private: $($1_LIBS) -lm
endef

unit_file = $(subst @BINDIR@,$(BINDIR),$(subst @LIBEXECDIR@,$(LIBEXECDIR),$(file <dkms/upmu.service)))

# ALIAS:PAGE for every other function in a library page's NAME section.
MAN3 := $(wildcard user/man/*.3)
MAN_ALIASES = $(if $(MAN3),$(shell awk -f user/man/aliases.awk $(MAN3)))

define newline


endef

quote = '$(subst ','\'',$1)'
target = $(call quote,$(DESTDIR)$1)

# Each takes FOLDER,NAMES,HOW, and makes lines of a recipe.
install_copy = $(if $2,$(Q)install -D -m $3 -t $(call target,$1) $2)
install_link = $(Q)ln -sf $3 $(call target,$1/$2)$(newline)
install_text = $(Q)printf '%s\n' $(subst $(newline),' ',$(call quote,$3)) | \
	install -D -m 644 /dev/stdin $(call target,$1/$2)$(newline)
uninstall_copy = $(Q)rm -f $(foreach f,$(notdir $2),$(call target,$1/$f))
uninstall_link = $(uninstall_copy)$(newline)
uninstall_text = $(uninstall_link)

man_alias = $(call $1_link,$(MANDIR)/man3,$(word 1,$2).3,$(word 2,$2).3)

define installed_files
$(call $1_copy,$(BINDIR),$(B)/bin/upmu,755)
$(call $1_copy,$(LIBDIR),$(ARCHIVES) $(SHARED:%=%.$(SOVERSION)),644)
$(foreach l,$(notdir $(SHARED)),$(call $1_link,$(LIBDIR),$l,$l.$(SOVERSION)))
$(foreach l,$(LIBRARIES),$(call $1_text,$(LIBDIR)/pkgconfig,$l.pc,$(call pkg_config_file,$l)))
$(call $1_copy,$(INCLUDEDIR),$(wildcard user/include/*.h kmod/uapi/*.h),644)
$(call $1_copy,$(INCLUDEDIR)/upmu,$(wildcard user/include/upmu/*),644)
$(foreach n,1 3 5,$(call $1_copy,$(MANDIR)/man$n,$(wildcard user/man/*.$n),644)$(newline))
$(foreach a,$(MAN_ALIASES),$(call man_alias,$1,$(subst :, ,$a)))
$(call $1_text,$(DATADIR)/bash-completion/completions,upmu,$(file <user/cli/completion.bash))
$(call $1_copy,$(LIBEXECDIR)/upmu,dkms/enable-at-boot,755)
$(call $1_copy,$(DATADIR)/upmu,dkms/upmu.conf,644)
$(call $1_text,$(UNITDIR),upmu.service,$(unit_file))
endef

update_loader = $(if $(DESTDIR),,$(Q)[ "$$(id -u)" != 0 ] || $(LDCONFIG) || true)

absolute-folders:
	@: $(foreach v,PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR LIBEXECDIR UNITDIR, \
		$(if $(filter /%,$(firstword $($v)/)),, \
		$(error $v is '$($v)'; give a path that starts with /)))

install: absolute-folders $(B)/bin/upmu $(ARCHIVES) $(SHARED)
	$(call installed_files,install)
	$(update_loader)
	@echo $(call quote,Installed upmu $(VERSION) in $(DESTDIR)$(PREFIX).)

uninstall: absolute-folders
	$(call installed_files,uninstall)
	$(Q)rmdir $(foreach v,INCLUDEDIR LIBEXECDIR DATADIR,$(call target,$($v)/upmu)) \
		2>/dev/null || true
	$(update_loader)
