# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# machines: intel-hybrid
# kernels: 7.x
# cpu-flags: model=197,pmu-counters=10,pmu-atom-counters=8,pmu-atom-fixed=0x77
# Arrow Lake-H, which says that it is perfmon 5 and has more counters than that version allows.

test_ten_general_counters() {
	local index
	enable_counters -C 0 -e "$(seq 10 | sed 's/.*/r00c4/' | xargs | tr ' ' ,)"
	for index in $(seq 0 9); do
		expect_eq "$(bare-reader "$index" cpu=0 count)" 500000 "counter $index"
	done
	write_msr 0 0x4ca 1
	expect_eq "$(core_state 0)" 'dead registers'
}

test_the_efficiency_cores_last_fixed_counter() {
	enable_counters -C 1 -e r02c2
	expect_eq "$(bare-reader 0x40000006 cpu=1 count)" 1000000
}
