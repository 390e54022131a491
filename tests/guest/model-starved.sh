# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# machines: intel
# cpu-flags: pmu-working=2
# A hypervisor with two counters to give, judged by Linux's perf driver with no code of upmu's.

test_the_third_counter_stands_still() {
	echo 0 >/proc/sys/kernel/nmi_watchdog
	expect_eq "$(bare-model counting 2)" 2
	expect_eq "$(bare-model counting 4)" 2
}
