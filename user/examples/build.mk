# SPDX-License-Identifier: MIT
# Each file is one program. Give it flags with a target-specific EXTRA_CFLAGS or EXTRA_LIBS.
EXAMPLES := $(patsubst user/examples/%.c,$(B)/examples/%,$(wildcard user/examples/*.c))

$(EXAMPLES): $(B)/examples/%: $(B)/obj/user/examples/%.o $$(SHARED)
	$(call link_shared,../lib)

all: $(EXAMPLES)
