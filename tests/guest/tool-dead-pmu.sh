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
	insmod /upmu.ko
	expect_dead_events upmu run --stop-watchdog -- upmu doctor
	upmu enable --stop-watchdog
	expect_dead_events as_nobody upmu doctor
}

test_selftest_names_a_counter_that_reads_0() {
	insmod /upmu.ko
	expect_status 1 upmu selftest
	expect_match "$out" ' lease +counters +wrong +.*PERF_CTR0'
	expect_match "$out" ' perf-mmap +counters +wrong +counter 1 of the group'
	expect_no_match "$out" ' right '
}
