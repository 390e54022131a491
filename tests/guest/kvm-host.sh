# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: arm64-vhe arm64-nvhe
# append: nowatchdog
# The module on a host. KVM has the access register while a virtual CPU is loaded.
#
# The kernel argument only gets this file a boot of its own. Even with no module, the emulated nVHE
# host hangs when it runs a guest on a CPU that an earlier test has taken offline and back.

# Gives the guest a turn. Its time is not skipped as idle time is, so this is short.
NAP='sh=usleep 10000'

# A guest of one instruction, a branch to itself, competes for CPU 1.
start_guest() {
	printf '\0\0\0\024' >image
	taskset 2 bare-vmm image /dev/null /dev/null &
	guest=$!
	echo 1 >/sys/kernel/tracing/events/kvm/kvm_entry/enable
	wait_for grep -q kvm_entry /sys/kernel/tracing/trace
	echo 0 >/sys/kernel/tracing/events/kvm/kvm_entry/enable
}

expect_no_access() {
	expect_status "$DENIED" bare-reader "$CYCLES_AT" cpu=1 "$NAP" read
}

test_machine_wide_beside_a_guest() {
	start_guest
	enable_counters
	expect_lines "$(bare-reader "$INSTRUCTIONS_AT" cpu=1 "$NAP" spin=10 "$NAP" count)" 2 1000000
	expect_eq "$(core_state 1)" held
	upmu disable
	expect_no_access
	kill $guest
}

test_a_lease_beside_a_guest() {
	insmod /upmu.ko
	start_guest
	expect_eq "$(upmu run -- bare-reader "$INSTRUCTIONS_AT" cpu=1 "$NAP" jostle=20)" 1000000
	upmu run -- sh -c 'touch started; exec sleep 100' &
	wait_for test -e started
	expect_no_access
	kill $guest
}

test_access_outlives_a_guest() {
	enable_counters
	start_guest
	kill $guest
	wait $guest || true
	expect_eq "$(bare-reader "$INSTRUCTIONS_AT" cpu=1 count)" 1000000
}
