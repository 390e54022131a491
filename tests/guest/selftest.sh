# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # lib.sh sets out and err
# timeout: 120
# 'upmu selftest' on sound machines.

settings() {
	cat /proc/sys/kernel/nmi_watchdog /sys/bus/event_source/devices/cpu*/rdpmc 2>/dev/null || true
	upmu status --json | grep -E '"(mode|state|readers)"'
}

is_mode() {
	upmu status | grep -q "^Mode: $1"
}

# A check's process may end between killall's look and its signal.
signal_upmu() {
	killall -q "-$1" upmu || true
}

test_every_way_is_right_and_the_machine_is_left_as_it_was() {
	insmod /upmu.ko
	before=$(settings)
	start=$(date +%s)
	expect_status 0 upmu selftest
	expect_range $(($(date +%s) - start)) 0 59 seconds
	expect_eq "$(settings)" "$before"
	types=$(echo "$out" | grep -c '^CPU ')
	for way in lease machine-wide perf-read; do
		expect_eq "$(echo "$out" | grep -Ec " $way +counters +right +([2-9]|[1-9][0-9]) counters")" "$types" "$out"
		expect_match "$out" " $way +cycles:uk +[0-9]+ +[1-9][0-9]+$"
	done
	for check in idle switches perf; do
		expect_match "$out" " lease +$check +right "
	done
	expect_match "$out" ' machine-wide +migration +marked '
	expect_match "$out" ' read\(2\) +cycles:uk +[1-9][0-9][0-9]+ +-$'
	[ "$MACHINE" != arm64 ] || expect_match "$out" ' lease +wrap +right '
}

test_a_user_gets_what_is_open_to_all() { # machines: intel arm64-v8.5
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	insmod /upmu.ko
	expect_status 0 as_nobody upmu selftest
	expect_match "$out" ' lease +counters +skipped '
	expect_match "$out" ' perf-read +cycles:u +[0-9]'
	enable_counters
	before=$(settings)
	expect_status 0 as_nobody upmu selftest --json
	expect_match "$(echo "$out" | xargs)" 'way: machine-wide, check: idle, result: marked'
	expect_match "$(echo "$out" | xargs)" 'way: perf-read, check: counters, result: skipped'
	expect_eq "$(settings)" "$before"
}

test_sigkill_leaves_the_machine_as_it_was() { # machines: intel arm64-v8.5
	insmod /upmu.ko
	before=$(settings)
	for mode in leases machine-wide; do
		upmu selftest >/dev/null &
		tester=$!
		# A stopped check keeps its counters for as long as it takes to look.
		until signal_upmu STOP && is_mode $mode; do
			signal_upmu CONT
			usleep 3000
		done
		kill -KILL $tester
		wait_for is_mode idle
		expect_eq "$(settings)" "$before"
	done
}
