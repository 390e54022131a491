# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel
# The module places and refuses events by the rules of the CPU's model, which here is Skylake.

test_an_event_gets_the_only_counter_that_counts_it() {
	insmod /upmu.ko
	expect_status 0 upmu enable --stop-watchdog -e r00c4,r00c5,r01c0
	expect_match "$out" 'r00c4:u .* PMC0 '
	expect_match "$out" 'r00c5:u .* PMC2 '
	expect_match "$out" 'r01c0:u .* PMC1 '
}

test_rivals_for_one_counter_are_named() {
	insmod /upmu.ko
	expect_failure upmu enable --stop-watchdog -e r01c0,branches,r10001c0
	expect_match "$err" ': r01c0, r10001c0 compete for only 1 of the counters of CPU 0; '
	expect_failure upmu run --stop-watchdog -e ref-cycles,cycles,ref-cycles:k -- true
	expect_match "$err" ': ref-cycles, ref-cycles compete .* that a lease can have; '
}

test_events_that_need_other_registers_are_refused_by_name() {
	local pair
	insmod /upmu.ko
	for pair in r01b7:offcore r01cd:latency r01c6:front-end r8000:topdown r20003c:sibling; do
		expect_failure upmu enable --stop-watchdog -e "cycles,${pair%:*}"
		expect_match "$err" "event '${pair%:*}' .*${pair#*:}"
	done
	expect_match "$(upmu status)" ' free$'
}
