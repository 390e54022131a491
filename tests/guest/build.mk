# SPDX-License-Identifier: MIT
# Each file is one program on the guests' PATH. One named bare-* is static and links no upmu code.
GUEST_PROGRAMS := $(patsubst %.c,$(B)/%,$(wildcard tests/guest/*.c))
BARE_PROGRAMS := $(filter $(B)/tests/guest/bare-%,$(GUEST_PROGRAMS))

$(BARE_PROGRAMS): $(B)/%: $(B)/obj/%.o
	$(call link,-static -lpthread)

$(filter-out $(BARE_PROGRAMS),$(GUEST_PROGRAMS)): $(B)/%: $(B)/obj/%.o $$(SHARED)
	$(call link_shared,../../lib)

.PHONY: guest-programs
guest-programs: $(GUEST_PROGRAMS)
