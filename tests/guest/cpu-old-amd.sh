# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: amd
# cpu-flags: perfctr-core=off
# An AMD CPU with four counters, at the old addresses.

test_all_four_count() {
	local index
	expect_status 1 enable_counters -e branches,branches,branches,branches,branches
	expect_match "$err" 'the 4 general and 0 fixed counters'
	enable_counters -e branches,branches,branches,branches
	for index in 0 1 2 3; do
		expect_eq "$(bare-reader "$index" cpu=1 count)" 500000 "counter $index"
	done
}

test_lease() {
	insmod /upmu.ko
	expect_lines "$(upmu run --stop-watchdog -- bare-reader 1 count cpu=1 sleep count)" 2 1000000
}
