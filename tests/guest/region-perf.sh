# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# The library with no module: perf's two sources, and the clock.

set_sysctls() {
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
	[ ! -e /proc/sys/kernel/perf_user_access ] || echo "$2" >/proc/sys/kernel/perf_user_access
}

# Sets $sources to those that this kernel has, best first.
allow_perf() {
	set_sysctls 2 1
	sources='perf-mmap perf-read'
	case $MACHINE in
	arm64* | apple) [ -e /proc/sys/kernel/perf_user_access ] || sources=perf-read ;;
	esac
}

test_best_source_is_chosen() {
	allow_perf
	expect_eq "$(as_nobody region-count describe)" "${sources%% *} thread"
	expect_eq "$(as_nobody region-count -l describe)" "${sources%% *} thread" 'a lease, no module'
	expect_eq "$(as_nobody region-count -e page-faults,ticks describe)" 'clock thread'
}

test_system_call_where_user_reads_are_off() { # machines: arm64 arm64-v8.5
	set_sysctls 2 0
	expect_eq "$(as_nobody region-count describe)" 'perf-read thread'
	expect_failure region-count -n describe
	expect_match "$err" 'perf_user_access'
}

test_counts_are_exact() {
	allow_perf
	for source in $sources; do
		expect_cases as_nobody region-count -s "$source" exact nested reads
		expect_cases as_nobody region-count -s "$source" -e page-faults,instructions,ticks,cycles exact
	done
}

test_threads_count_their_own() {
	allow_perf
	expect_cases as_nobody region-count threads
}

test_three_wraps() { # machines: arm64
	allow_perf
	expect_cases region-count wraps
}

# Apple's driver lets no program read a counter.
test_mapped_reads_make_no_system_call() { # kernels: 6.* 7.x rt debug; except: apple
	allow_perf
	expect_cases region-count -n -e instructions,ticks no-syscalls
}

test_switches_do_not_flag_a_thread_count() { # except: intel-hybrid arm64-biglittle apple
	allow_perf
	for source in $sources; do
		expect_eq "$(region-flags -s "$source" sleeps moves moves-and-returns | xargs)" 'ok ok ok'
	done
}

test_other_threads_and_children_are_flagged() {
	allow_perf
	for source in $sources; do
		expect_status 0 region-flags -s "$source" other-thread forks clones after-owner-exits
		expect_lines "$out" 8 wrong-thread
	done
}

test_program_that_takes_over_every_descriptor() {
	allow_perf
	expect_eq "$(region-flags -e cpu-migrations loses-descriptors)" ok
	[ "$sources" = perf-read ] || expect_eq "$(region-flags -s perf-mmap loses-descriptors)" ok
	expect_eq "$(region-flags -s perf-read loses-descriptors)" not-counting
	expect_eq "$(region-flags -s perf-read loses-a-member)" not-counting
}

test_topdown_metrics() { # machines: intel-icl
	local parts=topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound
	allow_perf
	expect_eq "$(region-count -e slots,$parts shares | xargs)" '102 25 51 77'
	expect_eq "$(region-count -e slots describe)" 'perf-mmap thread'
	expect_failure region-count -s perf-mmap -e slots,$parts describe
	expect_match "$err" 'error 95: only a system call can read topdown-retiring'
	expect_failure region-count -e $parts describe
	expect_match "$err" 'name slots first'
}

# Only two of Apple's counters take instructions: see apple.sh.
test_too_many_events() { # except: apple
	local many=instructions,instructions,instructions,instructions,instructions,instructions
	allow_perf
	many=page-faults,$many,$many
	expect_failure region-count -e $many describe
	expect_match "$err" 'error 28: no counter is left for instructions; '
	expect_match "$(region-count -m -e $many describe exact)" '^missing 12: no counter is left'
	expect_match "$(region-count -e $many passes)" '^[23]: -1 0 0 0 . . . . . . [12] [12] [12] -1'
}

test_nobody_with_perf_denied() {
	set_sysctls 3 1
	expect_failure as_nobody region-count describe
	expect_match "$err" 'error 13: perf may not count cycles.*perf_event_paranoid'
	expect_status 0 as_nobody demo
	expect_match "$out" '^source: clock, scope: thread'
	expect_match "$out" '^could not count instructions: perf may not'
	expect_range "$(echo "$out" | awk '/context-switches/ { n = $1 } END { print n }')" 50 500
}

test_migrations_are_counted_or_missing() {
	set_sysctls 2 1
	expect_match "$(as_nobody region-count -m -e cpu-migrations describe)" \
		'^missing 0: .*perf_event_paranoid to 1'
	expect_eq "$(region-count -e cpu-migrations describe)" 'perf-read thread'
	expect_eq "$(region-count migrations)" 2
}
