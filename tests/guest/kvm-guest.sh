# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: arm64-*-guest
# except: arm64-vhe-guest/6.1 arm64-vhe-guest/rt
# The module in a guest of KVM, whose counters are perf events of the host's. In the guests
# that are left out, the host takes user access away: see kvm-old-host.sh.

# expect_all_count EVENTS COUNT: each of so many events is exact on both CPUs.
expect_all_count() {
	local index indexes
	enable_counters -e "$1"
	indexes=$(indexes_of cycles:u && indexes_of instructions:u)
	expect_eq "$(echo "$indexes" | wc -l)" "$2"
	for index in $indexes; do
		expect_lines "$(bare-reader "$index" cpu=0 count cpu=1 count)" 2 1000000
	done
}

SIX=cycles,instructions,instructions,instructions,instructions,instructions

test_the_guard_takes_none_of_the_hosts_counters() {
	expect_all_count $SIX 6
}

test_every_counter_counts() {
	expect_all_count $SIX,instructions 7
}

test_regions_are_exact_in_both_modes() {
	enable_counters
	region-count -s module exact
	upmu disable
	region-count -l -s module -e $SIX exact
}

test_perf_counts_again_after_release() {
	enable_counters
	replug_cpu 1
	expect_eq "$(bare-reader "$INSTRUCTIONS_AT" cpu=1 sleep count)" 1000000
	upmu disable
	expect_eq "$(taskset 2 bare-model count 0 1)" 1000000
}
