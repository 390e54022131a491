# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel-hybrid arm64-biglittle
# The library where CPUs 0 and 1 are different types of core.

# More than an efficiency core has counters for.
EIGHT=instructions,branches,branches,branches,branches,branches,branches,branches

allow_perf() {
	[ ! -e /proc/sys/kernel/perf_user_access ] || echo 1 >/proc/sys/kernel/perf_user_access
	[ "$MACHINE" != intel-hybrid ] || echo 0 >/proc/sys/kernel/nmi_watchdog
}

# pmu_of CPU
pmu_of() {
	basename "$(dirname "$(grep -lx "$1" /sys/bus/event_source/devices/*/cpus)")"
}

test_a_handle_opens_on_either_and_counts_once() {
	allow_perf
	for cpu in 0 1; do
		for source in perf-mmap perf-read; do
			expect_cases taskset -c $cpu region-count -s $source reads exact
		done
	done
}

test_a_region_that_visits_both_is_flagged() {
	allow_perf
	insmod /upmu.ko
	for source in '-s perf-mmap' '-s perf-read' '-l -s module'; do
		# shellcheck disable=SC2086 # words
		expect_status 0 region-flags $source sleeps moves moves-and-returns
		expect_match "$(echo "$out" | paste -sd,)" '^ok,core-type,(multiplexed )?core-type$'
	done
}

test_an_event_of_one_type_opens_on_the_other() {
	local event
	allow_perf
	event=$(pmu_of 0)/instructions/
	expect_eq "$(region-flags -e "$event" opens-on-1 on-0 on-1 | xargs)" 'ok not-counting'
	expect_failure taskset -c 1 region-count -e "$event" describe
	expect_match "$err" 'error 2: this core has no event'
}

test_a_thread_that_is_moved_about_never_faults() {
	allow_perf
	expect_eq "$(region-count -s perf-mmap bounced)" survived
	expect_eq "$(region-count -s perf-mmap -e "$(pmu_of 0)/instructions/" bounced)" survived
	insmod /upmu.ko
	expect_eq "$(region-count -l -s module bounced)" survived
}

test_counters_that_one_type_lacks_never_fault() { # machines: intel-hybrid
	allow_perf
	expect_eq "$(region-count -s perf-mmap -e $EIGHT bounced)" survived
	enable_counters -C 0 -e $EIGHT,slots
	expect_eq "$(region-count -s module -e $EIGHT,slots bounced)" survived
	expect_eq "$(region-flags -s module -e slots on-0 on-1 | xargs)" 'ok not-counting'
}

test_without_rseq_perf_is_read_by_system_call() {
	allow_perf
	expect_eq "$(GLIBC_TUNABLES=glibc.pthread.rseq=0 region-count -r describe)" 'perf-read thread'
	expect_eq "$(GLIBC_TUNABLES=glibc.pthread.rseq=0 region-count -s perf-mmap bounced)" survived
}
