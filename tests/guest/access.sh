# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# with: perf
# Machine-wide mode, as a static program sees it that only executes RDPMC or MRS.

USER_ACCESS=/proc/sys/kernel/perf_user_access

# survives STEP...: on each CPU, both counters go on from where they were, and count exactly.
survives() {
	local cpu
	for cpu in ${CPUS:-0 1}; do
		expect_status 0 bare-reader "$CYCLES_AT" "cpu=$cpu" rises "$@" "cpu=$cpu" rises count
		expect_eq "$out" "$MILLION_CYCLES" "cycles on CPU $cpu"
		expect_status 0 bare-reader "$INSTRUCTIONS_AT" "cpu=$cpu" rises "$@" "cpu=$cpu" rises count
		expect_eq "$out" 1000000 "instructions on CPU $cpu"
		expect_eq "$(core_state "$cpu")" held
	done
}

expect_denied() {
	expect_status "$DENIED" bare-reader "$CYCLES_AT" cpu=0 read
	expect_status "$DENIED" bare-reader "$CYCLES_AT" cpu=1 read
}

test_reads_fault_until_enable_and_after_disable() {
	expect_denied
	insmod /upmu.ko
	expect_denied
	enable_counters
	expect_eq "$(indexes_of cycles:u) $(indexes_of instructions:u)" "$CYCLES_AT $INSTRUCTIONS_AT"
	expect_lines "$(as_nobody bare-reader "$CYCLES_AT" cpu=0 count cpu=1 count)" 2 "$MILLION_CYCLES"
	upmu disable
	expect_denied
}

test_enable_parameter_and_unloading() {
	insmod /upmu.ko enable=1 stop_watchdog=1
	survives
	rmmod upmu
	expect_denied
}

test_a_running_reader_gains_and_loses_access() {
	insmod /upmu.ko
	expect_status "$DENIED" bare-reader "$CYCLES_AT" cpu=1 'sh=upmu enable --stop-watchdog >&2' count \
		'sh=upmu disable >&2' count
	expect_eq "$out" "$MILLION_CYCLES"
}

test_idle() {
	enable_counters
	survives sleep
}

test_threads_fork_and_exec() {
	enable_counters
	expect_lines "$(bare-reader "$CYCLES_AT" cpu=1 count thread count fork count exec count)" \
		4 "$MILLION_CYCLES"
}

test_hotplug() {
	local online=/sys/devices/system/cpu/cpu1/online
	enable_counters
	survives "sh=echo 0 >$online && echo 1 >$online"
}

test_core_that_was_offline_at_enable() {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	enable_counters
	echo 1 >/sys/devices/system/cpu/cpu1/online
	# With two types of core, this is the first of its type.
	survives
}

test_raw_events_do_not_spread_to_a_type_that_was_offline() { # machines: intel-hybrid
	echo 0 >/sys/devices/system/cpu/cpu1/online
	enable_counters -e r00c4
	echo 1 >/sys/devices/system/cpu/cpu1/online
	expect_eq "$(core_state 1) $(region-flags -s module -e r00c4 on-1)" 'free not-counting'
	enable_counters -e r00c4
	expect_eq "$(bare-reader 0 cpu=1 count)" 500000
}

test_suspend() {
	enable_counters
	survives "sh=. $FILES/lib.sh && suspend_machine"
}

test_perf_in_the_reader_itself() {
	[ ! -e $USER_ACCESS ] || echo 1 >$USER_ACCESS
	enable_counters
	survives perf sleep
	survives perf-sampling perf-mapped sleep
}

# A counter that perf has used is one that it will zero for the next program that maps an event.
test_perf_before_enable() {
	[ ! -e $USER_ACCESS ] || echo 1 >$USER_ACCESS
	perf stat -a -e cycles,instructions,instructions true
	enable_counters
	survives perf-mapped sleep
}

test_perf_running_meanwhile() {
	enable_counters
	# More events than counters, so that perf's timer reschedules them under the reader.
	expect_status 0 perf stat -a -e "$(seq 9 | sed 's/.*/cycles/' | xargs | tr ' ' ,)" \
		taskset 2 bare-reader "$INSTRUCTIONS_AT" sleep spin=30
	expect_eq "$out" 1000000
	expect_match "$err" '<not counted>'
	survives
}

test_readers_can_change_nothing() {
	enable_counters
	survives meddle
}

test_access_covers_cores_that_do_not_count() {
	enable_counters -C 1
	expect_eq "$(bare-reader "$CYCLES_AT" cpu=0 count cpu=1 count | xargs)" "0 $MILLION_CYCLES"
}

test_rdpmc_setting_of_2_stays() { # machines: intel* amd*
	echo 2 >"$RDPMC"
	enable_counters
	survives sleep
	upmu disable
	expect_eq "$(cat "$RDPMC")" 2
}

test_rdpmc_setting_of_0_is_respected() { # machines: intel* amd*
	echo 0 >"$RDPMC"
	expect_status 1 enable_counters
	expect_match "$err" 'rdpmc is 0; write 1 to'
	expect_status 1 upmu run --stop-watchdog -- true
	expect_match "$err" 'rdpmc is 0; write 1 to'
	expect_eq "$(cat "$RDPMC" /proc/sys/kernel/nmi_watchdog | xargs)" '0 1'
}

test_intels_fixed_counters() { # machines: intel*
	enable_counters
	expect_eq "$(for n in 0 1 2; do bare-reader 0x4000000$n cpu=1 count; done | xargs)" \
		'1000000 2000000 3000000'
}

# CPU 1 sleeps through the end of one mode, and stays awake through the next.
test_a_core_that_slept_through_disable_reports_switches() { # machines: arm64 apple
	taskset -p 1 $$
	enable_counters
	upmu disable
	exec 3>/dev/cpu_dma_latency
	echo 0 >&3
	enable_counters
	expect_eq "$(taskset 2 region-flags -s module sleeps)" preempted
}
