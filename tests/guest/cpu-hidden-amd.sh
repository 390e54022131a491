# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: amd
# cpu-flags: pmu=off
# An AMD guest with no PMU, which its CPUID cannot say.

test_no_pmu_is_claimed() {
	insmod /upmu.ko
	expect_match "$(upmu status --json 2>&1)" '"family": *"none"|found no PMU'
	expect_status 1 upmu enable
	expect_match "$err" 'found no PMU; have the hypervisor'
	expect_status 1 upmu run -- true
	expect_match "$err" 'found no PMU; have the hypervisor'
}
