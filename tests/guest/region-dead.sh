# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel
# cpu-flags: pmu-dead=on
# A hypervisor that offers a PMU, and counts nothing.

expect_dead() {
	expect_failure region-count "$@" describe
	expect_match "$err" 'error 19: the counter for cycles does not move'
	expect_eq "$(region-flags -m "$@" on-1)" missing
}

test_counters_that_stand_still_are_missing() {
	expect_dead -s perf-read
	insmod /upmu.ko
	expect_failure region-count -l -s module describe
	expect_match "$err" 'error 19: the counter for cycles does not move'
	expect_eq "$(region-flags -m -l on-1)" missing
}

test_whatever_the_event() {
	for source in perf-mmap perf-read; do
		for event in instructions branches ref-cycles cycles:k r412e r01c2; do
			expect_failure region-count -s $source -e $event describe
			expect_match "$err" "error 19: the counter for ${event%:k} does not move"
		done
	done
}
