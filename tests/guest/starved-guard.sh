# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel amd
# cpu-flags: pmu-working=3
# The module's own perf event must leave all of a hypervisor's counters to the user's events.

THREE=cycles,instructions,branches

# The counter that is enabled last, and so goes without if anything else has one.
case $MACHINE in
intel) LAST=$CYCLES_AT COUNT=$MILLION_CYCLES ;;
*) LAST=2 COUNT=500000 ;;
esac

test_machine_wide() {
	enable_counters -e $THREE
	expect_lines "$(bare-reader "$LAST" cpu=1 count cpu=0 count)" 2 "$COUNT"
	suspend_machine
	expect_lines "$(bare-reader "$LAST" cpu=1 count cpu=0 count)" 2 "$COUNT"
}

# perf enables its event anew whenever it reschedules, as it does here while the lease sleeps.
test_lease_beside_perf() {
	insmod /upmu.ko
	expect_status 0 upmu run --stop-watchdog -e $THREE -- bare-reader "$LAST" cpu=1 count \
		pinned start-pinned perf sleep count sleep count
	expect_lines "$out" 3 "$COUNT"
}
