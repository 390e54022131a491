# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: arm64-nvhe
# kernels: 6.1
# with: perf
# cpu-flags: pmu-noise=on,pmu-working=2,pmu-irq=off
# The flaws that an emulated Arm PMU can be given, as Linux's perf driver sees them.

# Each of the loop's ticks adds one. The count is the difference between two loops.
test_each_interrupt_adds_an_instruction() {
	expect_range $(($(bare-model laps 8 0) - (1 << 27))) 20 200
}

test_cycles_jitter() {
	expect_range $(($(bare-model laps 0x11 0) - (1 << 27))) 500 50000
}

test_only_two_counters_count() {
	expect_status 0 perf stat -x, -e cycles,instructions,instructions true
	expect_match "$(echo "$err" | cut -d, -f1 | xargs)" '^[1-9][0-9]+ [1-9][0-9]+ 0$'
}

test_overflows_do_not_interrupt() {
	expect_eq "$(bare-model overflows)" 0
}
