# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# machines: arm64 intel
# timeout: 300
# A short run of the stress suite; 'make stress' is the long one.

test_random_operations() {
	insmod /upmu.ko
	stress 1 200 ". $FILES/lib.sh && suspend_machine"
}
