# SPDX-License-Identifier: MIT
# The benchmark program that the tests of the harness and of "upmu compare" run.
$(B)/tests/harness/sample: $(B)/obj/tests/harness/sample.o $$(SHARED)
	$(call link_shared,../../lib)

unit-programs: $(B)/tests/harness/sample
