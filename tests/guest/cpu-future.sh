# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel
# cpu-flags: model=250,pmu-version=99,pmu-counters=8,level=0x23,pmu-reload=on,pmu-firmware=0x8
# An Intel CPU of a model and a perfmon version that nothing knows. It can reload its counters, as
# Panther Lake can, and its firmware has enabled counter 3.

test_architectural_and_raw_events_count() {
	local index
	enable_counters -e cycles,r00c4,r00c4,r00c4,r00c4,r00c4,r00c4,r00c4,branches
	expect_eq "$(bare-reader "$CYCLES_AT" cpu=1 count)" "$MILLION_CYCLES"
	for index in 0 1 2 3 4 5 6 7; do
		expect_eq "$(bare-reader "$index" cpu=1 count)" 500000 "counter $index"
	done
}

test_lease() {
	insmod /upmu.ko
	expect_lines "$(upmu run --stop-watchdog -e branches -- bare-reader 0 count cpu=1 sleep count)" 2 500000
}

# perf leaves these registers set when an event ends, and remembers what it wrote.
test_reloading_is_off_while_the_counters_are_held() {
	local msr registers='0x190a 0x190b 0x1982 0x1983'
	for msr in $registers; do
		write_msr 1 "$msr" 4
	done
	enable_counters
	for msr in $registers; do
		expect_eq "$(read_msr 1 "$msr")" 0 "register $msr"
	done
	upmu disable
	for msr in $registers; do
		expect_eq "$(read_msr 1 "$msr")" 0x4 "register $msr, afterwards"
		write_msr 1 "$msr" 0
	done
}

test_whoever_sets_a_reload_has_taken_over() {
	write_msr 1 0x190f 9
	enable_counters
	write_msr 1 0x190b 7
	expect_eq "$(core_state 1)" 'dead registers'
	upmu disable
	expect_eq "$(read_msr 1 0x190b) $(read_msr 1 0x190f)" '0x7 0x9'
	write_msr 1 0x190b 0
	write_msr 1 0x190f 0
}

test_the_firmwares_counter_is_named_and_put_back() {
	local stopped='counters that firmware or another driver had enabled are stopped'
	expect_status 0 enable_counters
	expect_match "$out" "$stopped"
	expect_match "$(upmu doctor)" '^note +firmware: '
	expect_eq "$(read_msr 1 0x189)" 0
	upmu disable
	expect_eq "$(read_msr 1 0x189)" 0x4300c0
	trap 'write_msr 1 0x189 0x4300c0' EXIT
	write_msr 1 0x189 0
	expect_status 0 enable_counters -C 1
	expect_no_match "$out" "$stopped"
}
