# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# machines: intel
# cpu-flags: pmu-noise=on
# The emulated noise, judged by Linux's perf driver with no code of upmu's.

test_a_fault_adds_an_instruction() {
	# Each of the two loops may also meet a few interrupts.
	expect_range "$(bare-model faults 0 1)" 980 1020
}

test_cycles_vary() {
	local counts
	counts=$(for _ in 1 2 3 4 5; do bare-model count 0 0; done | sort -un)
	expect_range "$(echo "$counts" | wc -l)" 3 5
	for count in $counts; do
		expect_range "$count" 1800000 2200000
	done
}
