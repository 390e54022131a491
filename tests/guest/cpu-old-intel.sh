# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel
# cpu-flags: pdcm=off
# An Intel CPU whose general counters cannot be given every value.

test_machine_wide() {
	enable_counters -e instructions,branches
	suspend_machine
	expect_lines "$(bare-reader 0 cpu=0 count cpu=1 count)" 2 500000
}

test_leases_have_the_fixed_counters_only() {
	insmod /upmu.ko
	expect_eq "$(upmu run --stop-watchdog -- bare-reader "$CYCLES_AT" sleep count)" "$MILLION_CYCLES"
	expect_status 1 upmu run --stop-watchdog -e branches -- true
	expect_match "$err" "event 'branches' cannot be counted per thread"
}
