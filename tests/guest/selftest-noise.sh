# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # lib.sh sets out and err
# machines: intel
# cpu-flags: pmu-noise=on

test_noise_is_no_fault() {
	insmod /upmu.ko
	expect_status 0 upmu selftest
	expect_match "$out" ' lease +switches +right '
}
