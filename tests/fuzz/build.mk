# SPDX-License-Identifier: MIT
# Each file is one libFuzzer target. `make fuzz` runs each for FUZZ_SECONDS, and keeps its corpus
# and any input that failed under $(B)/fuzz.
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))

$(FUZZERS:%=$(B)/tests/fuzz/%): $(B)/%: $(B)/obj/%.o $(B)/lib/libupmu.a
	$(call link,-fsanitize=fuzzer $(STATIC_LIBS))

# The profile reader is part of the tool. It starts from a real file.
$(B)/tests/fuzz/profile: $(CLI_ARCHIVE) $$(ARCHIVES)
profile_FUZZ_FLAGS := -max_len=20000 -malloc_limit_mb=64 \
	-seed_inputs=tests/cli/profile/version-1.profile

.PHONY: fuzz fuzz-programs $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

fuzz-programs:
	$(Q)$(MAKE) --no-print-directory B=$(B)/fuzz CC=$(FUZZ_CC) SANITIZE=1 \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZERS:%=$(B)/fuzz/tests/fuzz/%)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzz-programs
	@mkdir -p $(B)/fuzz/corpus/$*
	$(Q)$(B)/fuzz/tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -max_len=600 -timeout=20 \
		-verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix=$(B)/fuzz/$*- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $($*_FUZZ_FLAGS) $(B)/fuzz/corpus/$*
