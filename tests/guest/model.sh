# SPDX-License-Identifier: MIT
# shellcheck shell=dash
# The emulated machines themselves, judged by Linux's perf driver with no code of upmu's.

# perf's event types, and its generic events.
HARDWARE=0 RAW=4
CYCLES=0 INSTRUCTIONS=1 BRANCHES=4 REF_CYCLES=9

# count_on CPU TYPE CONFIG: per million instructions. An efficiency core's raw type is its own.
count_on() {
	local atom=/sys/bus/event_source/devices/cpu_atom type="$2"
	[ "$1 $2" != "1 $RAW" ] || [ ! -e $atom ] || type=$(cat $atom/type)
	taskset $((1 << $1)) bare-model count "$type" "$3"
}

# expect_count TYPE CONFIG COUNT: on each CPU.
expect_count() {
	for cpu in 0 1; do
		expect_eq "$(count_on $cpu "$1" "$2")" "$3" "event $1:$2"
	done
}

test_instructions_are_exact_beside_a_busy_cpu() {
	taskset 1 sh -c 'while :; do :; done' &
	expect_eq "$(count_on 1 $HARDWARE $INSTRUCTIONS)" 1000000
	expect_eq "$(count_on 0 $HARDWARE $INSTRUCTIONS)" 1000000 'on the busy CPU'
}

test_overflows_interrupt() {
	expect_eq "$(taskset 1 bare-model overflows) $(taskset 2 bare-model overflows)" '10 10'
}

test_faults_add_no_instructions() { # machines: intel amd
	expect_eq "$(bare-model faults $HARDWARE $INSTRUCTIONS)" 0
}

test_arm_cycles() { # machines: arm64* apple; except: *-nopmu
	expect_count $HARDWARE $CYCLES 1000000
}

# With CONFIG1 set, perf chains two counters of 32 bits.
test_arm_fast_event() { # machines: arm64* apple; except: *-nopmu
	expect_count $RAW 0xff 128000000
	expect_eq "$(bare-model laps 0xff 0)" $((4 << 32))
	# Under this KVM, perf's own chained counters lose counts. upmu's module chains none.
	[ "$MACHINE/$KERNEL" = arm64-vhe-guest/6.1 ] ||
		expect_eq "$(bare-model laps 0xff 1)" $((4 << 32))
}

test_two_kinds_of_arm_core() { # machines: arm64-biglittle apple
	cd /sys/bus/event_source/devices || return
	case $MACHINE in
	apple) expect_eq "$(cat apple_icestorm_pmu/cpus apple_firestorm_pmu/cpus | xargs)" '0 1' ;;
	*) expect_eq "$(cat armv8_cortex_a55/cpus armv8_cortex_a76/cpus | xargs)" '0 1' ;;
	esac
	expect_eq "$(grep 'CPU part' /proc/cpuinfo | uniq | wc -l)" 2
}

test_kvm_starts() { # machines: arm64-vhe arm64-nvhe
	case $MACHINE in
	arm64-vhe) expect_match "$(dmesg)" 'kvm.*: VHE mode initialized' ;;
	*) expect_match "$(dmesg)" 'kvm.*: Hyp (nVHE )?mode initialized' ;;
	esac
}

test_overflows_are_nmis() { # machines: arm64-nmi
	expect_match "$(dmesg)" 'PMU driver.*using NMIs'
}

test_deep_idle_is_entered() { # machines: arm64 apple; kernels: 6.* 7.x rt debug
	before=$(cat /sys/devices/system/cpu/cpu1/cpuidle/state1/usage)
	taskset 2 sleep 1
	[ "$(cat /sys/devices/system/cpu/cpu1/cpuidle/state1/usage)" -gt "$before" ]
}

test_x86_cycles_and_branches() { # machines: intel* amd*
	expect_count $HARDWARE $CYCLES 2000000
	expect_count $HARDWARE $BRANCHES 500000
}

test_reference_cycles() { # machines: intel*
	expect_count $HARDWARE $REF_CYCLES 3000000
}

test_cycles_without_a_branch() { # machines: intel* amd*
	case $MACHINE in intel*) event=0xc4 ;; *) event=0xc2 ;; esac
	expect_count $RAW $((event | 1 << 23 | 1 << 24)) 1500000
}

test_the_fast_event() { # machines: intel* amd*
	expect_count $RAW 0x0d9e 8192000000
}

test_topdown() { # machines: intel-icl intel-hybrid
	local metrics=0x4d331966
	[ "$MACHINE" = intel-icl ] || metrics=0x332211224d331966
	expect_eq "$(taskset 1 bare-model topdown)" "10000 4000 980 2000 3019 0x20000000 $((metrics))"
}

test_two_kinds_of_core() { # machines: intel-hybrid
	expect_eq "$(cat /sys/bus/event_source/devices/cpu_core/cpus)" 0
	expect_eq "$(cat /sys/bus/event_source/devices/cpu_atom/cpus)" 1
	expect_eq "$(dmesg | awk '/(generic (registers|counters)|fixed-purpose (events|counters)):/ { print $NF }' |
		head -n 4 | xargs)" '8 4 6 3'
}

test_absent_registers_fault() { # machines: intel* amd* x86-nopmu
	# Intel's fourth selector and global control, AMD's sixth selector and global control.
	case $MACHINE in
	intel) expected='0x189 0x38f' ;;
	intel-icl) expected='0x189 0x18a 0x30c 0x38f 0x391' ;;
	intel-hybrid) expected='0x189 0x18a 0x38f 0x391' ;;
	amd) expected=0xc001020a ;;
	amd-v2) expected='0xc001020a 0xc0000301' ;;
	*) expected= ;;
	esac
	present=
	for msr in 0x189 0x18a 0x30c 0x38f 0x391 0x1900 0xc001020a 0xc001020c 0xc0000301; do
		! read_msr 1 $msr >/dev/null || present="$present $msr"
	done
	expect_eq "${present# }" "$expected"
}

test_suspend_loses_the_counters() { # machines: intel* amd*
	# A late general counter, which Linux leaves alone while it needs few.
	case $MACHINE in intel*) counter=0x4c4 ;; *) counter=0xc001020b ;; esac
	write_msr 1 "$counter" 42
	replug_cpu 1
	expect_eq "$(read_msr 1 "$counter")" 0x2a 'after hotplug'
	suspend_machine
	expect_eq "$(read_msr 1 "$counter")" 0 'after S3'
	expect_count $HARDWARE $INSTRUCTIONS 1000000
}

test_watchdog_runs() { # machines: intel* amd*
	expect_eq "$(cat /proc/sys/kernel/nmi_watchdog)" 1
}

test_no_pmu() { # machines: *-nopmu
	expect_failure bare-model count $HARDWARE $CYCLES
	# shellcheck disable=SC2154 # set by expect_failure
	expect_match "$err" 'No such file'
}
