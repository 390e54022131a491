# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# modules: rival
# Something else takes CPU 1's PMU. The module must say so unasked, and leave it be.

WATCHDOG=/proc/sys/kernel/nmi_watchdog
ACT=/sys/module/rival/parameters/act

is_dead() {
	[ "$(core_state 1)" = "dead $1" ]
}

# expect_takeover CAUSE COMMAND...: with the default events enabled.
expect_takeover() {
	local cause="$1"
	shift
	as_nobody upmu status --watch --json >changes &
	wait_for test -s changes
	"$@"
	wait_for grep -q "\"cause\": *\"$cause\"" changes
	is_dead "$cause"
	expect_status 1 upmu doctor --json
	expect_match "$out" '"check": *"dead-core"'
}

rival_does() {
	taskset 1 sh -c "echo $1 >$ACT"
}

expect_revival() {
	enable_counters
	expect_eq "$(bare-reader "$CYCLES_AT" cpu=1 count)" "$MILLION_CYCLES"
	expect_eq "$(core_state 1)" held
}

test_another_enable_module() {
	insmod "$FILES/rival.ko"
	enable_counters
	expect_takeover registers rival_does enable
	expect_eq "$(core_state 0)" held
}

test_stopped_counters_are_noticed_and_can_be_taken_again() {
	insmod "$FILES/rival.ko"
	enable_counters
	expect_takeover registers rival_does stop
	expect_revival
}

test_a_rival_on_the_core_itself() {
	insmod "$FILES/rival.ko"
	enable_counters
	expect_takeover registers taskset 2 sh -c "echo stop >$ACT"
}

test_a_count_that_was_written() {
	insmod "$FILES/rival.ko"
	enable_counters -e instructions,instructions
	bare-reader "$INSTRUCTIONS_AT" cpu=1 count
	expect_takeover registers rival_does zero
}

test_a_count_that_was_written_untraced() { # machines: intel* amd*
	insmod "$FILES/rival.ko"
	enable_counters -e branches
	bare-reader 0 cpu=1 count
	expect_takeover registers taskset 2 sh -c "echo sneak >$ACT"
}

# expect_flagged WORD [OPTION]...: the rival's act comes in the middle of an undisturbed region.
expect_flagged() {
	local word="$1"
	shift
	expect_match "$(DURING="echo $word >$ACT" region-flags -s module "$@" beside)" not-counting
}

test_a_running_region_is_flagged() {
	local event=branches zero=sneak
	case $MACHINE in arm64* | apple) event=instructions zero=zero ;; esac
	insmod "$FILES/rival.ko"
	for word in $zero enable; do
		enable_counters -e $event
		expect_eq "$(DURING=true region-flags -s module -e $event beside)" ok
		expect_flagged "$word" -e $event
		upmu disable
		expect_flagged "$word" -l -e $event
	done
}

test_writes_are_still_noticed_after_suspend() { # machines: intel* amd*
	enable_counters -e branches
	suspend_machine
	case $MACHINE in intel*) counter=0xc2 ;; *) counter=0xc0010203 ;; esac
	expect_takeover registers write_msr 1 "$counter" 1
}

test_a_lease_is_told_too() {
	insmod "$FILES/rival.ko"
	insmod /upmu.ko
	upmu run --stop-watchdog -- sleep 30 &
	wait_for sh -c 'upmu status | grep -q "lease 1"'
	expect_takeover registers rival_does enable
}

test_the_msr_driver() { # machines: intel* amd*
	enable_counters
	case $MACHINE in intel*) select=0x38d ;; *) select=0xc0010200 ;; esac
	expect_takeover registers write_msr 1 "$select" 1
	expect_revival
}

test_the_watchdog_after_hotplug() { # machines: intel* amd*
	enable_counters
	echo 1 >$WATCHDOG
	expect_takeover watchdog replug_cpu 1
	expect_match "$out" 'NMI watchdog'
	upmu disable
	expect_eq "$(cat $WATCHDOG)" 1
}

test_an_older_pinned_event() {
	insmod /upmu.ko
	mkfifo go
	bare-reader 0 pinned 'sh=upmu enable --stop-watchdog && : >enabled && cat go' start-pinned 'sh=sleep 30' &
	wait_for test -e enabled
	expect_takeover perf sh -c ': >go'
}

test_sysfs_rdpmc() { # machines: intel* amd*
	enable_counters
	expect_takeover access taskset 1 sh -c "echo 1 >$RDPMC"
	expect_revival
	upmu disable
	expect_eq "$(cat "$RDPMC")" 1
}

test_perf_user_access_does_not_close_access() { # machines: arm64*; except: *-nopmu *-guest; kernels: 6.* 7.x rt debug
	enable_counters
	bare-reader 31 cpu=1 count spin=40 >counts &
	wait_for test -s counts
	taskset 1 sh -c 'echo 1 >/proc/sys/kernel/perf_user_access; echo 0 >/proc/sys/kernel/perf_user_access'
	wait $!
	expect_eq "$(core_state 1)" held
}
