# SPDX-License-Identifier: MIT
# shellcheck shell=dash disable=SC2154
# upmu asm counts exactly, from every source. Guests have no assembler, so it gets machine code.

# Writes seven.bin, which runs 7 instructions from 3, chase.bin and its init code, and faults.
write_code() {
	case $MACHINE in
	arm64* | apple)
		# mov x2, #3; 1: subs x2, x2, #1; b.ne 1b
		printf '\142\000\200\322\102\004\000\361\341\377\377\124' >seven.bin
		printf '\002\000\000\371\000\000\000\371' >init.bin # str x2, [x0]; str x0, [x0]
		printf '\000\000\100\371' >chase.bin # ldr x0, [x0]
		printf '\137\000\000\221' >stack.bin # mov sp, x2
		printf '\000\000\000\024' >hang.bin # b .
		;;
	*)
		# mov ecx, 3; 1: dec ecx; jnz 1b
		printf '\271\003\000\000\000\377\311\165\374' >seven.bin
		printf '\110\211\007\110\211\077' >init.bin # mov [rdi], rax; mov [rdi], rdi
		printf '\110\213\077' >chase.bin # mov rdi, [rdi]
		printf '\061\344' >stack.bin # xor esp, esp
		printf '\353\376' >hang.bin # jmp .
		;;
	esac
}

# values: those of the events in $out, in their order.
values() {
	echo "$out" | sed -n 's/ *"value": \(.*\),/\1/p' | xargs
}

# expect_seven SOURCE [COMMAND...]: the emulator has 1 cycle per instruction on arm64, 2 on x86.
expect_seven() {
	local source="$1" cycles=14.0
	shift
	case $MACHINE in arm64* | apple) cycles=7.0 ;; esac
	expect_status 0 "$@" upmu asm --max-time 0.003 --json --code seven.bin
	expect_match "$out" "\"source\": \"$source\""
	expect_match "$out" "\"cycles\": $cycles,"
	expect_eq "$(values)" "$cycles 7.0"
}

test_exact_through_perf() {
	write_code
	expect_seven 'perf-(mmap|read)'
	expect_status 0 upmu asm --max-time 0.003 --init-code init.bin --code chase.bin
	expect_match "$out" '^ +1\.00  instructions:u$'
	expect_match "$out" 'are counted, as cycles:u'
}

test_exact_through_the_module() {
	write_code
	insmod /upmu.ko
	expect_seven module upmu run --stop-watchdog --
	upmu enable --stop-watchdog
	expect_seven module as_nobody
	upmu disable
	rmmod upmu
}

test_more_events_than_counters() {
	local i=instructions
	write_code
	expect_status 0 upmu asm --max-time 0.003 --json --code seven.bin \
		-e $i,$i:k,$i:uk,cycles,cycles:k,cycles:uk,$i,$i,$i,$i,$i,$i,page-faults
	# A read by system call varies by a few of the kernel's instructions, over thousands of copies.
	local none='-?0\.0[0-9e-]*' seven='(6\.9|7\.0)[0-9]*'
	expect_match "$(values)" "^[0-9.]+ 7.0 $none $seven $none [0-9.]+ (7.0 ){6}0.0\$"
}

test_estimate_without_permission() {
	write_code
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	expect_status 0 as_nobody upmu asm --max-time 0.003 --code seven.bin
	expect_match "$out" 'cycles \(estimated\)'
	# Only there does guest time follow the instructions.
	case $MACHINE in arm64* | apple) expect_match "$out" '^ +(6\.9|7\.0)[0-9]  cycles' ;; esac
}

test_faults() {
	write_code
	expect_status 1 upmu asm --code stack.bin
	expect_match "$err" 'clobbers the stack pointer'
	expect_status 1 upmu asm --code chase.bin
	expect_match "$err" 'may not use address 0;'
	expect_status 1 upmu asm --timeout 0.05 --code hang.bin
	expect_match "$err" 'hangs'
	expect_status 1 upmu asm nop
	expect_match "$err" 'install binutils'
}
