# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: arm64-nopmu
# cpu-flags: midr=0x611f0231
# A guest with an M1's identity. It has neither Apple's PMU registers nor Arm's: touching one is an oops.

test_a_guest_on_apple_silicon_is_refused_even_with_the_parameter() {
	local value
	for value in 0 1; do
		insmod /upmu.ko apple=$value
		expect_status 1 upmu enable
		expect_match "$err" 'a virtual machine on Apple silicon has no PMU; '
		rmmod upmu
	done
	insmod /upmu.ko
	expect_eq "$(cat /sys/module/upmu/parameters/apple)" N
}
