# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # lib.sh sets out and err
# machines: intel
# cpu-flags: pmu-working=2

test_counters_that_the_hypervisor_does_not_back_are_named() {
	insmod /upmu.ko
	expect_status 1 upmu selftest
	expect_match "$out" ' lease +counters +wrong +.*counter for [a-z-]+ does not move on CPU [01] .index 0x'
	expect_match "$out" ' machine-wide +counters +wrong +.*counter for [a-z-]+ does not move on CPU [01] .index 0x'
	expect_match "$out" ' perf-read +counters +wrong +counter [0-9] of the group'
}
