# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# The library on the module's machine-wide counters.

FOUR=cycles,instructions,instructions:k,cycles:k

load_and_enable() {
	insmod /upmu.ko
	upmu enable --stop-watchdog "$@" >/dev/null 2>&1 || upmu enable --stop-watchdog "$@"
}

flags() {
	expect_status 0 region-flags "$@"
	out=$(echo "$out" | paste -sd,)
}

test_counts_are_exact_on_each_core() {
	load_and_enable -e $FOUR
	expect_eq "$(as_nobody region-count describe)" 'module core'
	for events in $FOUR instructions cycles:k,instructions,cycles instructions,instructions \
		page-faults,instructions,ticks; do
		as_nobody region-count -s module -e "$events" exact callers nested reads
	done
}

test_cores_with_different_layouts() {
	load_and_enable -C 0 -e cycles:k,instructions:k,instructions
	upmu enable -C 1 -e instructions,cycles >/dev/null
	as_nobody region-count -s module -e instructions exact
	flags -s module -e cycles on-0 on-1 on-0
	expect_eq "$out" not-counting,ok,not-counting
}

test_three_wraps() { # machines: arm64
	isolate_counts
	load_and_enable
	region-count -s module wraps
}

test_no_system_call() {
	load_and_enable -e $FOUR
	as_nobody region-count -s module -e $FOUR no-syscalls
}

test_without_the_c_librarys_rseq() {
	load_and_enable
	export GLIBC_TUNABLES=glibc.pthread.rseq=0
	as_nobody region-count -s module exact no-syscalls
	flags -s module moves sleeps
	expect_eq "$out" migrated,preempted
}

test_disturbed_regions_are_flagged() {
	load_and_enable
	for events in cycles,instructions instructions,task-clock; do
		flags -e $events on-0 sleeps moves moves-and-returns on-1
		expect_eq "$out" ok,preempted,migrated,preempted,ok
		expect_status 0 region-flags -e $events other-thread forks after-owner-exits
		expect_eq "$(echo "$out" | uniq -c | xargs)" '7 wrong-thread'
	done
}

test_core_that_is_not_counting() {
	load_and_enable -C 1
	flags -s module on-0 on-1 moves on-0
	expect_eq "$out" 'not-counting,ok,migrated not-counting,not-counting'
	expect_match "$(taskset -c 0 region-count describe)" '^perf-.* thread'
}

test_core_added_after_open() {
	load_and_enable -C 1
	DURING='upmu enable -C 0 -e instructions:k,instructions,cycles >/dev/null' \
		flags -s module on-0 command on-0
	expect_eq "$out" not-counting,preempted,ok
}

test_hotplug_during_a_region() {
	load_and_enable
	DURING='cd /sys/devices/system/cpu/cpu1; echo 0 >online; echo 1 >online' flags command on-1
	expect_eq "$out" 'preempted reprogrammed,ok'
}

test_forced_disable_does_not_crash_a_reader() {
	for events in cycles,instructions instructions,ticks; do
		load_and_enable
		DURING='! upmu disable 2>/dev/null && upmu disable --force >/dev/null' \
			flags -e $events command on-1
		expect_match "$out" 'not-counting,not-counting$'
		rmmod upmu
	done
}

test_other_events_are_named() {
	load_and_enable -e cycles
	expect_failure region-count describe
	expect_match "$err" 'error 16: .* CPUs 0-1 to count cycles:u and not instructions:u; '
	expect_failure region-count -t -e cycles describe
	expect_match "$err" 'error 16: .*per-thread'
	expect_eq "$(region-count -m describe | cut -c-11 | xargs)" 'module core missing 1:'
	expect_eq "$(region-count -e task-clock describe)" 'clock thread'
	expect_match "$(region-count -e instructions,cycles passes)" '^1: -1 0 -1'
	flags -m on-1
	expect_eq "$out" missing
}

test_perf_says_when_the_module_takes_its_core() {
	insmod /upmu.ko
	[ ! -e /proc/sys/kernel/perf_user_access ] || echo 1 >/proc/sys/kernel/perf_user_access
	for source in any perf-read; do
		DURING='upmu enable --stop-watchdog >/dev/null 2>&1' flags -s $source command
		expect_eq "$out" multiplexed
		upmu disable >/dev/null 2>&1
	done
}

test_demo_as_nobody() {
	load_and_enable
	expect_status 0 as_nobody demo
	expect_match "$out" '^source: module, scope: core'
	expect_match "$out" '^ +[1-9][0-9]+ instructions:u$'
	expect_match "$out" 'instructions:u \[preempted\]$'
	expect_status 0 as_nobody hello
}
