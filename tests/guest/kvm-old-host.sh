# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# machines: arm64-vhe-guest
# kernels: 6.1 rt
# A VHE host with Linux 5.17 to 6.3 takes user access away whenever its guest programs a counter.
# These hold the manual to what it says of that.

test_a_reader_faults_and_the_module_cannot_tell() {
	insmod /upmu.ko
	upmu run -- sh -c "bare-reader $CYCLES_AT spin=200; echo \$? >status; exec sleep 100" &
	wait_for test -s status
	expect_eq "$(cat status) $(core_state 0) $(core_state 1)" "$DENIED held held"
}

test_reads_by_system_call_are_right() {
	expect_eq "$(region-count describe exact)" 'perf-read thread'
}

test_run_and_doctor_name_the_host() {
	insmod /upmu.ko
	expect_status 1 upmu run -- upmu doctor
	expect_match "$out" 'cure: a KVM host with Linux 5\.17 to 6\.3'
	expect_match "$err" 'which its lease has'
}
