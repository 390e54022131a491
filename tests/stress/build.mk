# SPDX-License-Identifier: MIT
# Guest programs that also call what the library keeps hidden. docs/internals/testing.md describes the first two.
STRESS_PROGRAMS := $(addprefix $(B)/tests/guest/,stress fuzz-netlink fill-leases)
stress_objects = $(patsubst %,$(B)/obj/tests/stress/%.o,$1) $(B)/lib/libupmu.a

$(B)/tests/guest/stress: $(call stress_objects,main operate reader common)
$(B)/tests/guest/fuzz-netlink: $(call stress_objects,fuzz-netlink common)
$(B)/tests/guest/fill-leases: $(call stress_objects,fill-leases)
$(STRESS_PROGRAMS):
	$(call link,$(STATIC_LIBS))

guest-programs: $(STRESS_PROGRAMS)

.PHONY: stress
stress:
	@tests/setup build lab
	@tests/stress/run $(STRESS)
