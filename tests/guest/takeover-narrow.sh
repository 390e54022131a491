# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# machines: intel
# cpu-flags: pmu-width=40
# modules: rival
# Counters of 40 bits, as on Core 2 and Silvermont.

is_dead() {
	[ "$(core_state 1)" = 'dead registers' ]
}

test_a_count_that_was_written_untraced() {
	insmod "$FILES/rival.ko"
	enable_counters -e branches
	expect_match "$(upmu status)" 'branches:u +0 +40 '
	expect_eq "$(bare-reader 0 cpu=1 count)" 500000
	expect_eq "$(core_state 1)" held
	taskset 2 sh -c 'echo sneak >/sys/module/rival/parameters/act'
	wait_for is_dead
}
