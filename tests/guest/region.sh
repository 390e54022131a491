# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# modules: preset
# The library on the module's machine-wide counters.

FOUR=cycles,instructions,instructions:k,cycles:k
# What else a region is flagged that begins on CPU 1 and ends on CPU 0.
case $MACHINE in
intel-hybrid | arm64-biglittle | apple) CROSSED=' core-type' ;;
*) CROSSED='' ;;
esac

flags() {
	expect_status 0 region-flags "$@"
	out=$(echo "$out" | paste -sd,)
}

test_counts_are_exact_on_each_core() {
	enable_counters -e $FOUR
	expect_eq "$(as_nobody region-count describe)" 'module core'
	for events in $FOUR instructions cycles:k,instructions,cycles instructions,instructions \
		page-faults,instructions,ticks; do
		expect_cases as_nobody region-count -s module -e "$events" exact callers nested reads
	done
}

test_cores_with_different_layouts() {
	enable_counters -C 0 -e cycles:k,instructions:k,instructions
	upmu enable -C 1 -e instructions,cycles >/dev/null
	expect_cases as_nobody region-count -s module -e instructions exact
	flags -s module -e cycles on-0 on-1 on-0
	expect_eq "$out" not-counting,ok,not-counting
}

test_three_wraps() { # machines: arm64
	enable_counters
	expect_cases region-count -s module wraps
}

edges_leased() {
	region-count -l -s module -e "$1" edges
}

edges_machine_wide() {
	enable_counters >/dev/null
	region-count -s module -e "$1" edges || true
	upmu disable >/dev/null
}

# expect_edges HOW EVENTS WIDTH. The case writes to a counter. If an IPI happens to make the module
# look just then, it rightly gives the core up, and the sample says "not counting".
expect_edges() {
	for _ in 1 2 3 4; do
		capture "edges_$1" "$2"
		case $err in *'s.flags is 8 '*) ;; *) break ;; esac
	done
	expect_eq "$out" "$3" "$1: $err"
}

test_sign_bits_and_wraps() {
	local width=48
	case $MACHINE in
	arm64-v8.5) width=64 ;;
	arm64*) width=32 ;;
	esac
	insmod /upmu.ko
	insmod "$FILES/preset.ko"
	for events in cycles,instructions cycles,instructions,ticks; do
		expect_edges leased $events $width
		expect_edges machine_wide $events $width
	done
}

test_billions_in_a_short_region() { # machines: intel amd arm64-v8.5
	insmod /upmu.ko
	insmod "$FILES/preset.ko"
	expect_eq "$(region-count -l -s module fast-event)" exact
}

test_counters_that_are_taken_back() { # machines: intel arm64
	insmod /upmu.ko
	insmod "$FILES/preset.ko"
	echo 0 >/proc/sys/kernel/nmi_watchdog 2>/dev/null || true
	for how in '-s any' '-s perf-read' '-l -s module' '-l -s module -e instructions,ticks'; do
		# shellcheck disable=SC2086 # words
		flags $how taken-back
		expect_eq "$out" not-counting,not-counting "$how"
	done
}

test_program_that_takes_over_every_descriptor() {
	insmod /upmu.ko
	flags -l -s module loses-descriptors
	expect_eq "$out" ok
	enable_counters
	flags -s module loses-descriptors
	expect_eq "$out" ok
}

test_counts_agree_with_perfs() {
	local events=cycles,instructions perfs
	case $MACHINE in intel* | amd*) events=$events,branches ;; esac
	perfs=$(region-count -s perf-read -e $events collatz)
	expect_range "$(echo "$perfs" | sed -n 2p)" 100000 1000000
	enable_counters -e $events
	expect_eq "$(region-count -s module -e $events collatz)" "$perfs" machine-wide
	upmu disable >/dev/null
	expect_eq "$(region-count -l -s module -e $events collatz)" "$perfs" lease
}

test_filters_split_a_system_call() {
	enable_counters -e $FOUR
	expect_status 0 region-count -s module system-call
	expect_range "${out% *}" 2 20 'in user mode'
	expect_range "${out#* }" 50 20000 'in the kernel'
}

test_no_system_call() {
	enable_counters -e $FOUR
	expect_cases as_nobody region-count -s module -e $FOUR no-syscalls
}

test_without_the_c_librarys_rseq() {
	enable_counters
	export GLIBC_TUNABLES=glibc.pthread.rseq=0
	expect_cases as_nobody region-count -s module exact no-syscalls
	flags -s module moves sleeps
	expect_eq "$out" "migrated$CROSSED,preempted"
}

test_without_any_rseq() {
	enable_counters
	export GLIBC_TUNABLES=glibc.pthread.rseq=0
	expect_cases as_nobody region-count -r -s module exact
	flags -r -s module moves sleeps
	expect_eq "$out" "migrated$CROSSED,preempted"
	case $MACHINE in
	arm64* | apple)
		expect_failure region-count -r -n -s module describe
		expect_match "$err" 'error 95: this thread cannot register rseq'
		;;
	*) expect_cases region-count -r -n -s module no-syscalls ;;
	esac
}

# The module sees one type of core, and sysfs says that there are two.
test_region_that_crossed_core_types() { # machines: arm64 intel amd
	enable_counters
	mkdir -p pmus/little pmus/big
	echo 0 >pmus/little/cpus
	echo 1 >pmus/big/cpus
	echo 100 >pmus/little/type
	echo 101 >pmus/big/type
	expect_status 0 unshare -m sh -c 'mount -o bind pmus /sys/bus/event_source/devices &&
		region-flags -s module on-0 on-1 moves'
	expect_eq "$(echo "$out" | paste -sd,)" 'ok,ok,migrated core-type'
}

test_disturbed_regions_are_flagged() {
	enable_counters
	for events in cycles,instructions instructions,task-clock; do
		flags -e $events on-0 sleeps moves moves-and-returns on-1
		expect_eq "$out" "ok,preempted,migrated$CROSSED,preempted,ok"
		expect_status 0 region-flags -e $events other-thread forks clones after-owner-exits
		expect_lines "$out" 8 wrong-thread
	done
}

test_core_that_is_not_counting() {
	enable_counters -C 1
	flags -s module on-0 on-1 moves on-0
	expect_eq "$out" "not-counting,ok,migrated not-counting$CROSSED,not-counting"
	expect_match "$(taskset -c 0 region-count describe)" '^perf-.* thread'
}

test_core_added_after_open() {
	enable_counters -C 1
	DURING='upmu enable -C 0 -e instructions:k,instructions,cycles >/dev/null' \
		flags -s module on-0 command on-0
	expect_eq "$out" not-counting,preempted,ok
}

test_hotplug_during_a_region() {
	enable_counters
	DURING='cd /sys/devices/system/cpu/cpu1; echo 0 >online; echo 1 >online' flags command on-1
	expect_eq "$out" 'preempted reprogrammed,ok'
}

test_disable_is_refused_under_a_reader() {
	enable_counters
	# shellcheck disable=SC2016 # the reader's shell expands it
	DURING='echo $PPID >pid; ! upmu disable 2>refusal' flags command on-1
	expect_eq "$out" preempted,ok
	expect_match "$(cat refusal)" "readers are attached \(pid $(cat pid)\)"
	upmu disable >/dev/null
}

test_suspend_during_a_region() { # machines: intel* amd*
	enable_counters
	DURING='echo deep >/sys/power/mem_sleep; echo mem >/sys/power/state' flags command on-0 on-1
	expect_eq "$out" 'preempted reprogrammed,ok,ok'
}

test_forced_disable_does_not_crash_a_reader() {
	for events in cycles,instructions instructions,ticks; do
		enable_counters
		DURING='! upmu disable 2>/dev/null && upmu disable --force >/dev/null' \
			flags -e $events command on-1
		expect_match "$out" 'not-counting,not-counting$'
		rmmod upmu
	done
}

test_other_events_are_named() {
	enable_counters -e cycles
	expect_failure region-count describe
	expect_match "$err" 'error 16: .* CPUs [0-1-]+ to count cycles:u and not instructions:u; '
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
		expect_eq "$out" "multiplexed$CROSSED"
		upmu disable >/dev/null 2>&1
	done
}

test_demo_as_nobody() {
	enable_counters
	expect_status 0 as_nobody taskset 2 demo
	expect_match "$out" '^source: module, scope: core'
	expect_match "$out" '^ +[1-9][0-9]+ instructions:u$'
	expect_match "$out" 'instructions:u \[preempted\]$'
	expect_range "$(echo "$out" | awk '/context-switches/ { n = $1 } END { print n }')" 50 500
	# It fails if another thread ran meanwhile.
	wait_for as_nobody hello
}
