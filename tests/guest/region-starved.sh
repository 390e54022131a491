# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel
# cpu-flags: pmu-working=2
# A hypervisor that offers seven counters, and has two to give.

test_events_beyond_the_second_are_refused() {
	echo 0 >/proc/sys/kernel/nmi_watchdog
	for source in perf-mmap perf-read; do
		expect_cases region-count -s $source exact
		for events in instructions,instructions,instructions cycles,branches,r412e \
			r412e,r00c5,instructions:k; do
			expect_failure region-count -s $source -e $events describe
			expect_match "$err" 'error 19: the counter for .* does not move'
		done
	done
}

test_those_that_fit_are_kept() {
	local five=instructions,instructions,instructions,instructions,instructions
	echo 0 >/proc/sys/kernel/nmi_watchdog
	expect_status 0 region-count -m -e $five describe
	expect_eq "$(echo "$out" | grep -c '^missing')" 3
	expect_eq "$(region-count -e $five passes | cut -d' ' -f1-6 | xargs -n1 | sort | xargs)" '0 0 1 1 2 3:'
}

test_the_watchdog_has_one_of_them() {
	echo 1 >/proc/sys/kernel/nmi_watchdog
	expect_cases region-count -e instructions exact
	expect_failure region-count -e branches,r00c5 describe
	expect_match "$err" 'error 19: '
}
