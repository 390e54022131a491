# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# modules: rival
# What the module programs on the cores that it holds, and what it puts back.

WATCHDOG=/proc/sys/kernel/nmi_watchdog

case $MACHINE in
intel) GENERAL=4 FIXED_INSTRUCTIONS=1 ;;
intel-icl) GENERAL=8 FIXED_INSTRUCTIONS=1 ;;
intel-hybrid) GENERAL=6 FIXED_INSTRUCTIONS=1 ;;
*) GENERAL=6 FIXED_INSTRUCTIONS=0 ;;
esac

repeat() {
	seq "$1" | sed "s/.*/$2/" | xargs | tr ' ' ,
}

# Loads the rival, and keeps Linux from resetting the PMU by itself.
watch_registers() {
	local state=/sys/devices/system/cpu/cpu1/cpuidle/state1/disable
	if [ -e $state ]; then
		trap 'echo 0 >/sys/devices/system/cpu/cpu1/cpuidle/state1/disable' EXIT
		echo 1 >$state
	fi
	insmod "$FILES/rival.ko"
}

machine_state() {
	cat /sys/module/rival/parameters/registers
	cat "$RDPMC" $WATCHDOG 2>/dev/null || true
}

# perf_counts CPU: what Linux's own driver makes of a million instructions there.
perf_counts() {
	taskset $((1 << $1)) bare-model count 0 1
}

# Few of Apple's counters take instructions, so apple.sh has its own form of these three tests.
test_every_counter_counts() { # except: apple
	local index
	enable_counters -e "cycles,$(repeat $((GENERAL + FIXED_INSTRUCTIONS - 1)) instructions)"
	expect_eq "$(indexes_of instructions:u | wc -l)" $((GENERAL + FIXED_INSTRUCTIONS - 1))
	for index in $(indexes_of instructions:u); do
		expect_eq "$(bare-reader "$index" cpu=1 count)" 1000000 "counter $index"
	done
	expect_lines "$(bare-reader "$CYCLES_AT" cpu=0 count sleep count)" 2 "$MILLION_CYCLES"
}

# Now the lock has no counter to itself.
test_a_full_house_survives() { # except: apple
	local index events
	events=$(repeat $((GENERAL + FIXED_INSTRUCTIONS)) instructions)
	case $MACHINE in amd*) ;; *) events=$events,cycles ;; esac
	enable_counters -e "$events"
	replug_cpu 1
	suspend_machine
	expect_eq "$(indexes_of instructions:u | wc -l)" $((GENERAL + FIXED_INSTRUCTIONS))
	for index in $(indexes_of instructions:u 0); do
		expect_eq "$(bare-reader "$index" cpu=0 count)" 1000000
	done
	for index in $(indexes_of instructions:u); do
		expect_eq "$(bare-reader "$index" cpu=0 perf cpu=1 rises sleep rises count)" 1000000
	done
	for index in $(indexes_of cycles:u); do
		expect_eq "$(bare-reader "$index" cpu=1 rises sleep rises count)" "$MILLION_CYCLES"
	done
}

test_general_counters_are_used_in_order() { # except: apple
	enable_counters -e "$(repeat $((3 + FIXED_INSTRUCTIONS)) instructions)"
	expect_eq "$(indexes_of instructions:u | tail -n 3 | xargs)" '0 1 2'
}

test_cores_count_different_events() {
	enable_counters -C 0 -e instructions:k,cycles
	enable_counters -C 1 -e instructions
	expect_eq "$(bare-reader "$(indexes_of cycles:u 0)" cpu=0 count)" "$MILLION_CYCLES"
	expect_eq "$(bare-reader "$(indexes_of instructions:u 1)" cpu=1 count)" 1000000
	# The kernel's share of the loop is a timer interrupt at most, in the best of three.
	expect_range "$(bare-reader "$(indexes_of instructions:k 0)" cpu=0 count count count |
		sort -n | head -n 1)" 0 200000
}

test_branches_with_counter_mask_and_invert() { # machines: intel* amd*
	local event=0xc2
	case $MACHINE in intel*) event=0xc4 ;; esac
	enable_counters -e "branches,cpu/event=$event,cmask=1,inv/"
	expect_eq "$(bare-reader 0 cpu=1 count) $(bare-reader 1 cpu=1 count)" '500000 1500000'
}

# Linux's handler warns of an overflow that is not perf's, and a warning fails the guest.
test_an_nmi_after_a_wrap() { # machines: amd-v2
	insmod "$FILES/rival.ko"
	enable_counters -e instructions:uk
	echo wrap >/sys/module/rival/parameters/act
	expect_eq "$(read_msr 1 0xc0000300) $(core_state 1)" '0 held'
}

test_divided_cycles_are_undivided() { # machines: arm64 arm64-v8.5
	watch_registers
	echo divide >/sys/module/rival/parameters/act
	enable_counters
	expect_eq "$(bare-reader 31 cpu=1 count)" 1000000
}

test_a_core_that_slept_through_a_release() { # machines: arm64 apple
	enable_counters
	taskset 1 upmu disable
	watch_registers
	enable_counters
	expect_eq "$(region-flags on-1 sleeps | xargs)" 'ok preempted'
}

test_perf_has_the_other_cores() {
	enable_counters -C 1
	expect_eq "$(perf_counts 0)" 1000000
	expect_failure perf_counts 1
	expect_match "$err" 'not counting'
	expect_eq "$(bare-reader "$INSTRUCTIONS_AT" cpu=1 count)" 1000000
	upmu disable
	expect_eq "$(perf_counts 0) $(perf_counts 1)" '1000000 1000000'
}

test_everything_is_put_back() {
	local before
	watch_registers
	# With the watchdog off, no register of perf's moves by itself.
	echo 0 2>/dev/null >$WATCHDOG || true
	perf_counts 1
	before=$(machine_state)
	insmod /upmu.ko
	expect_eq "$(machine_state)" "$before" 'after loading'
	enable_counters -e cycles:uk,instructions,instructions:k
	[ "$(machine_state)" != "$before" ]
	upmu disable
	expect_eq "$(machine_state)" "$before" 'after disable'
	upmu run -- bare-reader "$CYCLES_AT" cpu=1 count
	expect_eq "$(core_state 1)" free
	expect_eq "$(machine_state)" "$before" 'after a lease'
	enable_counters
	rmmod upmu
	expect_eq "$(machine_state)" "$before" 'after unloading'
}

test_the_watchdog_is_named_and_restored() { # machines: intel* amd*
	local way_out
	insmod "$FILES/rival.ko"
	expect_failure insmod /upmu.ko enable=1
	expect_match "$(dmesg)" 'upmu: .*stop_watchdog=1'
	for way_out in 'upmu disable' 'rmmod upmu'; do
		[ -e /dev/upmu ] || insmod /upmu.ko
		expect_status 1 upmu enable
		expect_match "$err" 'NMI watchdog.*--stop-watchdog'
		expect_eq "$(machine_state | tail -n 2 | xargs)" '1 1'
		enable_counters
		expect_eq "$(machine_state | tail -n 2 | xargs)" '2 0'
		$way_out
		expect_eq "$(machine_state | tail -n 2 | xargs)" '1 1'
		expect_watchdog_counts
	done
}

# Its counter is enabled with an interrupt, on both CPUs.
expect_watchdog_counts() {
	local cpu msr=0xc0010200 bits=0x530000
	case $MACHINE in intel*) msr=0x38d bits=0xb0 ;; esac
	for cpu in 0 1; do
		expect_eq $(($(read_msr $cpu $msr) & bits)) $((bits)) "the watchdog's counter on CPU $cpu"
	done
}

test_a_pinned_event_makes_enable_refuse_as_a_whole() {
	echo 0 2>/dev/null >$WATCHDOG || true
	insmod /upmu.ko
	expect_status 0 bare-reader 0 pinned start-pinned 'sh=! upmu enable'
	expect_match "$err" 'a pinned perf event uses the counters of CPU 1; '
	expect_eq "$(core_state 0) $(core_state 1)" 'free free'
	expect_status "$DENIED" bare-reader "$CYCLES_AT" cpu=0 read
}

test_the_status_page_cannot_be_written() {
	enable_counters
	expect_eq "$(core_state 1)" held
	expect_failure sh -c ': >/dev/upmu'
	expect_match "$err" 'Permission denied'
}

# calls_of 'FUNCTION...' COMMAND...: prints each call of these kernel functions, in order.
calls_of() {
	local name tracing=/sys/kernel/tracing
	for name in $1; do
		echo "p:upmu_test/$name $name" >>$tracing/kprobe_events
	done
	shift
	echo >$tracing/trace
	echo 1 >$tracing/events/upmu_test/enable
	"$@" >&2 || echo failed
	echo 0 >$tracing/events/upmu_test/enable
	sed -n 's/^[^#].* \([a-z_]*\): (.*/\1/p' $tracing/trace | xargs
	echo >$tracing/kprobe_events
}

# x86's driver sets up every CPU's buffers for its first event, and frees them with its last.
test_a_request_makes_perf_set_up_once() { # machines: intel; kernels: 5.10 6.* 7.x rt
	echo 0 >$WATCHDOG
	insmod /upmu.ko
	expect_eq "$(calls_of reserve_ds_buffers upmu enable -e cycles,instructions,branches)" reserve_ds_buffers
}

# A request could leave probes behind, so nothing that can fail may follow the first.
test_netlink_is_registered_last() { # machines: intel; kernels: 5.10 6.* 7.x rt
	expect_eq "$(calls_of 'genl_register_family misc_register' insmod /upmu.ko)" \
		'misc_register genl_register_family'
}
