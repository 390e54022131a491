# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# machines: intel
# cpu-flags: model=250,pmu-version=99,pmu-counters=8
# An Intel CPU of a model and a perfmon version that nothing knows.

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
