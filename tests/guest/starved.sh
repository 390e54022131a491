# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel amd arm64
# cpu-flags: pmu-working=3
# A hypervisor that offers all its counters, and has only three to back them with.

# More than three, and fewer than a lease may have. On x86 the last is one that no loop causes.
case $MACHINE in
arm64*) MANY=cycles,instructions,instructions,instructions,r11 ;;
*) MANY=cycles,instructions,instructions,branches,r00c5 ;;
esac
REFUSAL='the counter for [a-z0-9-]* does not move on CPU [01] .*name fewer'

test_too_many_for_the_host_are_refused() {
	expect_status 1 enable_counters -e $MANY
	expect_match "$err" "$REFUSAL"
	expect_status 1 upmu run --stop-watchdog -e $MANY -- true
	expect_match "$err" "$REFUSAL"
	expect_eq "$(core_state 0) $(core_state 1)" 'free free'
	expect_status "$DENIED" bare-reader "$CYCLES_AT" read
	enable_counters -e cycles,instructions
	expect_eq "$(bare-reader "$INSTRUCTIONS_AT" cpu=1 count)" 1000000
}

test_a_second_lease_is_tested_too() {
	insmod /upmu.ko
	expect_status 0 upmu run --stop-watchdog -e cycles,instructions -- \
		bare-reader "$INSTRUCTIONS_AT" count rises "sh=! upmu run -e $MANY -- true" rises count
	expect_match "$err" "$REFUSAL"
	expect_lines "$out" 2 1000000
}

test_the_library_keeps_what_is_backed() {
	insmod /upmu.ko
	expect_status 0 region-count -l -m -s module -e $MANY describe exact
	expect_match "$out" '^module thread'
	expect_match "$out" "^missing 4: $REFUSAL"
	expect_no_match "$out" '^missing [01]: '
}
