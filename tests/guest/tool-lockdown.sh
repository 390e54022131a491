# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154 # lib.sh sets out and err
# machines: arm64 intel amd*
# kernels: 5.10 6.* 7.x rt
# append: lockdown=integrity
# Secure Boot rejects a module through lockdown, which only a new boot undoes.

test_doctor_says_why_the_module_is_rejected() {
	expect_failure insmod /upmu.ko
	mount -t securityfs securityfs /sys/kernel/security
	expect_status 1 upmu doctor
	expect_match "$out" '^problem +secure-boot: lockdown is on'
	expect_match "$out" 'cure: .*mokutil'

	# The guest has no firmware, so its variable is a stand-in: attributes, then the value.
	mount -t tmpfs tmpfs /sys/firmware
	mkdir -p /sys/firmware/efi/efivars
	printf '\6\0\0\0\1' >/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
	expect_status 1 upmu doctor
	expect_match "$out" '^problem +secure-boot: Secure Boot is on'
}
