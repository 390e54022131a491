# SPDX-License-Identifier: MIT
# The tool links upmu's libraries statically, since it also calls what they keep hidden.
CLI_OBJECTS := $(call objects,$(addprefix user/,cli util compare asm selftest \
	$(addprefix profile/,read symbols report record)))
CLI_ARCHIVE := $(B)/obj/user/cli.a
PACKAGES += jansson libelf libdw libkmod

$(B)/obj/user/profile/report/html.o: user/profile/report/page.css user/profile/report/page.js

$(CLI_ARCHIVE): $(filter-out %/cli/main.o,$(CLI_OBJECTS))
	$(archive)

$(B)/bin/upmu: $(B)/obj/user/cli/main.o $(CLI_ARCHIVE) $$(ARCHIVES)
	$(call link,$(STATIC_LIBS))

all: $(B)/bin/upmu
