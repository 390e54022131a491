# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: arm64* apple
# except: *-nopmu arm64-vhe-guest/6.1 arm64-vhe-guest/rt
# Counters that wrap often. Most Arm CPUs' have 32 bits, and KVM flags their wraps in its own way.

test_laps_machine_wide() {
	enable_counters -e r00ff
	expect_lines "$(laps -s module laps)" 5 exact
	expect_eq "$(core_state 1)" held
}

test_laps_under_a_lease() {
	insmod /upmu.ko
	expect_lines "$(laps -l -s module laps)" 5 exact
}
