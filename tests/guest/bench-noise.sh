# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: intel
# cpu-flags: pmu-noise=on
# As on x86 hardware, each interrupt adds an instruction. The harness's counts are exact all the same.

# counts ARG...: "median exact" for each benchmark, on one line.
counts() {
	bench-known -e instructions --json "$@" 2>/dev/null |
		sed -n 's/^ *"instructions:u": .*"median": \([^,]*\),.*"exact": \([a-z]*\),.*/\1 \2/p' | xargs
}

# The timer ticks every 4 ms, so none of these samples is free of it.
test_samples_that_all_meet_an_interrupt_are_exact() {
	expect_eq "$(counts -f 'nops_7|constants_3' --warmup 100us --sample-time 5ms --samples 3)" '7.0 true 3.0 true'
	expect_eq "$(counts -f nops_1000 --warmup 100us -n 5000 --samples 3)" '1000.0 true'
}

test_fixed_work_with_no_warm_up_is_exact() {
	expect_eq "$(counts -f 'nops_1$' --warmup 0 -n 2000000 --samples 3)" '1.0 true'
}

test_brief_samples_are_exact_with_the_module() {
	insmod /upmu.ko
	upmu enable --stop-watchdog >/dev/null
	expect_eq "$(counts -f 'nops_7|paused_5' --warmup 100us --samples 8)" '7.0 true 5.0 true'
}

# No call is short enough to miss the timer, so nothing tells its counts from the body's.
test_a_long_iteration_is_not_called_exact() {
	expect_match "$(LONG=1 counts -f long --warmup 100us --samples 3)" '^80000[0-9][0-9]\.0 false$'
}
