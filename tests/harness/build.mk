# SPDX-License-Identifier: MIT
# The benchmark programs that the tests of the harness and of "upmu compare" run.
HARNESS_PROGRAMS := $(addprefix $(B)/tests/harness/,sample endings costs)

$(HARNESS_PROGRAMS): $(B)/%: $(B)/obj/%.o $$(SHARED)
	$(call link_shared,../../lib)

unit-programs: $(HARNESS_PROGRAMS)
