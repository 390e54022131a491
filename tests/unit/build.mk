# SPDX-License-Identifier: MIT
# Each file is one cmocka program, and may call anything in the libraries and the tool.
UNIT_PROGRAMS := $(patsubst %.c,$(B)/%,$(wildcard tests/unit/*.c))

$(UNIT_PROGRAMS): $(B)/%: $(B)/obj/%.o $(CLI_ARCHIVE) $$(ARCHIVES)
	$(call link,$(STATIC_LIBS) -lcmocka)

.PHONY: unit-programs
unit-programs: $(UNIT_PROGRAMS)
