# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # lib.sh sets out and err
# machines: amd
# cpu-flags: pmu-dead=on
# As under some hypervisors, the registers are there but nothing counts.

expect_dead_events() {
	expect_status 1 "$@"
	expect_match "$out" '^problem +dead-event: CPU 0-1: .*(cycles|instructions)'
	expect_no_match "$out" 'counts right'
}

test_doctor_finds_events_that_always_read_0() {
	expect_dead_events upmu doctor
}

test_the_module_refuses_counters_that_stand_still() {
	insmod /upmu.ko
	expect_status 1 upmu run --stop-watchdog -e r00c3 -- true
	expect_match "$err" 'the counter for r00c3 does not move on CPU 0 .*virtual PMU'
	expect_status 1 upmu enable --stop-watchdog
	expect_match "$err" 'the counter for cycles does not move on CPU 0 .*virtual PMU'
	expect_eq "$(core_state 0) $(cat /proc/sys/kernel/nmi_watchdog)" 'free 1'
}

test_selftest_names_a_counter_that_reads_0() {
	insmod /upmu.ko
	expect_status 1 upmu selftest
	expect_match "$out" ' lease +counters +wrong +the counter for cycles does not move on CPU [01] .index 0x0'
	expect_match "$out" ' perf-mmap +counters +wrong +counter 1 of the group'
	expect_no_match "$out" ' right '
}
