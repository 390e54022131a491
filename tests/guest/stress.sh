# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: arm64 intel
# timeout: 300
# A short run of the stress suite; 'make stress' is the long one.

test_random_operations() {
	insmod /upmu.ko
	expect_status 0 stress 1 200 ". $FILES/lib.sh && suspend_machine"
	expect_match "$out" '^seed 1: 0 faults$'
	expect_match "$out" '^handles: [1-9][0-9]* opened'
}
