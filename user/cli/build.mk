# SPDX-License-Identifier: MIT
# The tool links upmu's libraries statically, since it also calls what they keep hidden.
CLI_OBJECTS := $(call objects,user/cli)
CLI_ARCHIVE := $(B)/obj/user/cli.a
PACKAGES += jansson libelf libdw

$(B)/obj/user/cli/profile/html.o: user/cli/profile/page.css user/cli/profile/page.js

$(CLI_ARCHIVE): $(filter-out %/cli/main.o,$(CLI_OBJECTS))
	$(archive)

$(B)/bin/upmu: $(B)/obj/user/cli/main.o $(CLI_ARCHIVE) $$(ARCHIVES)
	$(call link,$(STATIC_LIBS))

all: $(B)/bin/upmu
