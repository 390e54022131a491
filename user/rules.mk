# SPDX-License-Identifier: MIT
# How user-space code is compiled and linked.

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)$(if $(CROSS_COMPILE),gcc,cc)
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
ifeq ($(origin CXX),default)
CXX := $(CROSS_COMPILE)$(if $(CROSS_COMPILE),g++,c++)
endif
CFLAGS ?= -O2 -g
PKG_CONFIG ?= $(if $(SYSROOT),pkg-config,$(or $(shell command -v $(CROSS_COMPILE)pkg-config),pkg-config))
TRIPLET := $(shell $(CC) -dumpmachine 2>/dev/null)
MACHINE := $(firstword $(subst -, ,$(TRIPLET)))
MULTIARCH := $(MACHINE)-linux-gnu

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LIBDIR_FROM_BINDIR := $(shell realpath -ms --relative-to='$(BINDIR)' '$(LIBDIR)')

# SYSROOT holds the target's libraries; the C library comes with the cross compiler.
ifneq ($(SYSROOT),)
SYSROOT_LIBS := $(SYSROOT)/usr/lib/$(MULTIARCH):$(SYSROOT)/lib/$(MULTIARCH)
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(MULTIARCH)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	$(PKG_CONFIG)
BASE_CPPFLAGS := -isystem $(SYSROOT)/usr/include -isystem $(SYSROOT)/usr/include/$(MULTIARCH)
BASE_LDFLAGS := -L$(subst :, -L,$(SYSROOT_LIBS)) -Wl,-rpath-link,$(SYSROOT_LIBS)
endif

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
	-Wno-format-nonliteral $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)

# once NAME,COMMAND: runs the command when NAME is first used, and not for targets that need none.
once = $(eval $1 := $$(shell $2))$($1)
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,$(PKG_CONFIG) --cflags $(PACKAGES))
package_libs = $(if $(strip $1),$(shell $(PKG_CONFIG) --libs $1))

ALL_CPPFLAGS = -D_GNU_SOURCE -DUPMU_VERSION='"$(VERSION)"' -Iuser/include -Iuser -Ikmod/uapi \
	-DUPMU_LIBDIR_FROM_BINDIR='"$(LIBDIR_FROM_BINDIR)"' \
	$(patsubst -I%,-isystem %,$(PACKAGE_CFLAGS)) $(BASE_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -fPIC -fvisibility=hidden $(WARNINGS) $(SANITIZERS) $(CFLAGS) \
	$(EXTRA_CFLAGS)
ALL_CXXFLAGS = -std=gnu++17 $(filter-out -std=gnu11 -W%-prototypes,$(ALL_CFLAGS))
ALL_LDFLAGS = $(SANITIZERS) $(BASE_LDFLAGS) -Wl,--as-needed $(CFLAGS) $(LDFLAGS)

Q := $(if $(V),,@)
QUIET := $(V)$(findstring s,$(firstword -$(MAKEFLAGS)))
step = @mkdir -p $(@D) $(if $(QUIET),,&& echo '  $1 $@')

define compile
$(call step,CC)
$(Q)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@
endef

# "q", since folders have files of the same name, and "r" could replace one with another.
define archive
$(call step,AR)
$(Q)rm -f $@ && $(AR) qcs $@ $^
endef

# link FLAGS: from the rule's objects and archives.
define link
$(call step,LD)
$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) \
	-Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(EXTRA_LIBS) $1
endef

# link_shared PATH: against upmu's shared libraries, which lie at PATH from the program.
comma := ,
link_shared = $(call link,-L$(B)/lib $(addprefix -l,$(LIBRARIES)) -lm -lpthread \
	-Wl$(comma)-rpath$(comma)'$$ORIGIN/$1')

# Objects are rebuilt when the compiler, or what the command line builds into them, changes.
SETTINGS = $(TRIPLET) $(SANITIZERS) $(LIBDIR_FROM_BINDIR)
ifneq ($(file <$(B)/obj/settings),$(strip $(SETTINGS)))
.PHONY: $(B)/obj/settings
endif
$(B)/obj/settings:
	@CC='$(CC) $(BASE_CPPFLAGS) $(CPPFLAGS) $(BASE_LDFLAGS) $(LDFLAGS)' \
		PKG_CONFIG='$(PKG_CONFIG)' $(if $(CHECK),:,user/find-dependencies)
	@mkdir -p $(@D) && echo '$(strip $(SETTINGS))' >$@

# objects FOLDER...: of the sources in these folders and all below them.
objects = $(patsubst %,$(B)/obj/%.o,$(basename $(sort $(shell find $1 -name '*.[cS]'))))

# CHECK names a checker that gets each file with its flags, as in the kernel's build.
check = $(if $(CHECK),$(Q)$(CHECK) --arch=$(MACHINE) $(ALL_CPPFLAGS) $1 $<)

$(B)/obj/%.o: %.c VERSION $(B)/obj/settings
	$(compile)
	$(call check,$(ALL_CFLAGS))

# For 'make lint', which checks the tests' C++ too.
$(B)/obj/%.o: %.cc VERSION $(B)/obj/settings
	$(call step,CXX)
	$(Q)$(CXX) $(ALL_CPPFLAGS) $(ALL_CXXFLAGS) -MMD -MP -c $< -o $@
	$(call check,$(ALL_CXXFLAGS))

$(B)/obj/%.o: %.S $(B)/obj/settings
	$(compile)

# library NAME,FOLDER,MORE: libNAME, static and shared, from FOLDER, its libNAME.map and the objects
# in MORE. Set before:
# NAME_DESCRIPTION, NAME_USES (upmu's libraries), NAME_PACKAGES (pkg-config's), NAME_LIBS (others).
define library
LIBRARIES += $1
PACKAGES += $$($1_PACKAGES)

$(B)/lib/lib$1.a: $(call objects,$2) $3
	$$(archive)

$(B)/lib/lib$1.so.$(SOVERSION): $(call objects,$2) $3 $2/lib$1.map $($1_USES:%=$(B)/lib/lib%.so)
	$$(call link,-shared -Xlinker -soname=$$(@F) -Xlinker --version-script=$2/lib$1.map \
		$(if $($1_USES),-Xlinker -rpath='$$$$ORIGIN' -L$(B)/lib $($1_USES:%=-l%)) \
		$$(call package_libs,$($1_PACKAGES)) $($1_LIBS))

$(B)/lib/lib$1.so: $(B)/lib/lib$1.so.$(SOVERSION)
	$(Q)ln -sf $$(<F) $$@

all: $(B)/lib/lib$1.a $(B)/lib/lib$1.so
endef

ARCHIVES = $(LIBRARIES:%=$(B)/lib/lib%.a)
SHARED = $(LIBRARIES:%=$(B)/lib/lib%.so)
STATIC_LIBS = $(call package_libs,$(PACKAGES)) $(foreach l,$(LIBRARIES),$($l_LIBS)) -lm

-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
