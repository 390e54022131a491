# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# The library on a lease: its own, by UPMU_LEASE, and one that it inherits.

FOUR=cycles,instructions,instructions:k,cycles:k

test_counts_are_exact() {
	insmod /upmu.ko
	expect_eq "$(region-count -l describe)" 'module thread'
	expect_match "$(region-count describe)" '^perf-' # never unasked
	expect_cases region-count -l -s module -e $FOUR exact nested reads no-syscalls
	expect_cases region-count -l -s module -e ticks,instructions exact nested
}

test_inherited_lease() {
	insmod /upmu.ko
	expect_eq "$(upmu run --stop-watchdog -e $FOUR -- region-count describe exact)" 'module thread'
	expect_failure upmu run --stop-watchdog -e cycles -- region-count describe
	expect_match "$err" "error 16: this process's lease counts cycles:u and not instructions:u; "
}

test_an_outsider_is_told_that_the_counters_are_held() {
	insmod /upmu.ko
	mkfifo hold
	upmu run --stop-watchdog -- sh -c 'touch started; cat hold' &
	wait_for test -e started
	# One that moves to another type of core while it opens is told later, by a flag.
	expect_failure taskset 1 region-count describe
	expect_match "$err" 'error 16: .*upmu status'
	: >hold
	wait
}

test_an_event_that_asks_perf_for_a_wide_counter() { # machines: arm64
	insmod /upmu.ko
	expect_eq "$(region-count -l -e cpu/event=0x8,long/ describe)" 'module thread'
}

test_three_wraps() { # machines: arm64
	insmod /upmu.ko
	expect_cases region-count -l -s module wraps
}

test_many_threads_ask_at_once() {
	insmod /upmu.ko
	expect_cases region-count -l -s module threads
	expect_cases region-count -l -s module -e instructions,page-faults threads
}

test_switches_do_not_flag() { # except: intel-hybrid arm64-biglittle apple
	insmod /upmu.ko
	expect_eq "$(region-flags -l -s module sleeps moves moves-and-returns | xargs)" 'ok ok ok'
}

test_other_threads_and_children_are_flagged() {
	insmod /upmu.ko
	expect_status 0 region-flags -l -s module other-thread forks clones after-owner-exits
	expect_lines "$out" 8 wrong-thread
}

test_lease_ends_with_its_last_handle() {
	insmod /upmu.ko
	expect_status 0 region-count -l lease-again
	expect_match "$out" 'lease counts cycles:u and not instructions:u'
}

test_access_ends_with_the_last_handle() {
	insmod /upmu.ko
	for how in alone shared; do
		expect_status "$DENIED" lease-leaver $how "$CYCLES_AT"
		expect_eq "$out" 'a member'
	done
}

# Only two of Apple's counters take instructions: see apple.sh.
test_too_many_events() { # except: apple
	local many=instructions,instructions,instructions,instructions,instructions,instructions
	insmod /upmu.ko
	many=$many,$many
	expect_failure region-count -l -s module -e $many describe
	expect_match "$err" 'error 28: '
	expect_status 0 region-count -l -m -e $many describe exact
	expect_match "$out" '^module thread'
	expect_match "$out" '^missing 11: '
	expect_match "$(region-count -l -e $many passes)" '^[234]: 0 0 0 . . . . . . . . [123] -1'
}

test_without_privilege() {
	insmod /upmu.ko
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	expect_failure as_nobody region-count -l describe
	expect_match "$err" 'error 1: .*CAP_PERFMON'
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	expect_match "$(as_nobody region-count -l describe)" '^perf-'
}
