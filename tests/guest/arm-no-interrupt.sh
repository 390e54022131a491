# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: arm64
# kernels: 6.1
# cpu-flags: pmu-irq=off
# The firmware lists an interrupt for the PMU, and it never comes.

test_long_regions_are_flagged() {
	enable_counters -e r00ff
	expect_eq "$(laps -s module laps | xargs)" 'exact wrapped exact wrapped exact'
	expect_match "$(upmu status)" ':u +0 +31 '
	upmu disable
	expect_eq "$(laps -l -s module laps | xargs)" 'exact wrapped exact wrapped exact'
}

test_a_cpu_that_comes_later_counts_too() {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	enable_counters
	echo 1 >/sys/devices/system/cpu/cpu1/online
	expect_eq "$(core_state 1)" held
	expect_match "$(upmu status -C 1)" 'instructions:u +0 +31 '
	region-count -s module exact
}
