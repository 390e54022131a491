#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# upmu asm, with a real assembler. Figures are the business of tests/perf/asm.sh and the guests.
# shellcheck disable=SC2016,SC2030,SC2031,SC2094,SC2154

load common

setup() {
	upmu=${UPMU_BUILD:-$PWD/build}/bin/upmu
	cd "$BATS_TEST_TMPDIR" || return
}

# for_cpu X86 ARM64
for_cpu() {
	if [[ $(uname -m) == x86_64 ]]; then echo "$1"; else echo "$2"; fi
}

# holds FILTER ARG...: it measures, and jq's FILTER is true of the result.
holds() {
	run -0 --separate-stderr "$upmu" asm --json --max-time 0.01 "${@:2}"
	[[ -z $stderr ]]
	jq_true "$1" <<<"$output"
}

# refused STATUS WORDS ARG...: one line on standard error, and no result.
refused() {
	run "-$1" --separate-stderr "$upmu" asm "${@:3}"
	echo "$stderr"
	[[ -z $output && ${#stderr_lines[@]} == 1 && $stderr == "upmu: "*"$2"* ]]
}

@test "a result has cycles, and says whether they are estimated" {
	holds '(.cycles | type) == "number" and .version == 1 and .samples >= 16
		and .estimated == (.source == "estimate")
		and .estimated == (.events[0].value == null)
		and .estimated == (.events[0].missing != null)' "$(for_cpu 'imul rax, rax' 'mul x2, x2, x2')"
	local estimated
	estimated=$(jq .estimated <<<"$("$upmu" asm --json nop)")
	run -0 "$upmu" asm nop
	if $estimated; then
		[[ ${lines[0]} == *"cycles (estimated)" && $output == *"chain of adds"* ]]
	else
		[[ ${lines[0]} == *"cycles:u" && $output == *"are counted"* ]]
	fi
}

@test "syntax is told from the text, or named" {
	if [[ $(uname -m) != x86_64 ]]; then
		refused 2 "is for x86-64" --syntax att nop
		return
	fi
	holds '.bytes == 4' --init 'mov eax, 3' 'imulq %rax, %rax'
	holds '.bytes == 4' --syntax intel 'imul rax, rax'
	refused 1 "does not assemble" --syntax att 'imul rax, rax'
	refused 2 "intel or att" --syntax masm nop
}

@test "init code, labels and the scratch buffer work" {
	holds .bytes --init "$(for_cpu 'mov [rdi], rdi; mov rax, rsi' 'str x0, [x0]; mov x2, x1')" \
		"$(for_cpu 'mov rax, [rax]' 'ldr x2, [x2]')"
	holds .bytes "$(for_cpu 'mov ecx, 3; again: dec ecx; jnz again' \
		'mov x2, 3; again: subs x2, x2, 1; b.ne again')"
	holds .bytes "$(for_cpu 'push rax; pop rbx' 'str x0, [sp, -16]!; ldr x2, [sp], 16')"
}

@test "flags last from the init code through every loop" {
	holds '.unroll == 2 and .loops == 500' --unroll 2 --loops 500 \
		--init "$(for_cpu 'xor eax, eax; stc' 'cmp x0, x0')" \
		"$(for_cpu 'jnz 1f; jc 2f; 1: ud2; 2:' 'b.eq 1f; udf 0; 1:')"
}

@test "a snippet may change every other register and mode" {
	holds '.ns != null' "$(for_cpu \
		'.irp r, rax,rbx,rcx,rdx,rsi,rdi,rbp,r8,r9,r10,r11,r12,r13,r14,r15; mov \r, -1; .endr
		std; fld1; mov dword ptr [rsp - 8], 0; ldmxcsr [rsp - 8]' \
		'.irp r, 0,1,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30; mov x\r, -1; .endr
		msr tpidr_el0, xzr; msr fpcr, x0')"
}

@test "events come after cycles, each counted or marked" {
	holds '[.events[].name] == ["cycles", "page-faults", "instructions"]
		and .events[1].value == 0
		and (.events[2] | if .value then (.value - 2 | fabs) < 0.01 else (.missing | length) > 0 end)' \
		-e 'page-faults, instructions, CPU-CYCLES' 'nop; nop'
	refused 2 "no-such-event" -e no-such-event nop
}

@test "an event is counted for each copy" {
	# madvise(MADV_DONTNEED) of the scratch page, and then a store to it.
	holds '.events[1].value == 1' -e page-faults "$(for_cpu \
		'mov eax, 28; mov esi, 1; mov edx, 4; syscall; mov [rdi], eax' \
		'mov x8, 233; mov x0, x28; mov x1, 1; mov x2, 4; svc 0; str x0, [x28]')"
}

@test "machine code needs no assembler" {
	printf '%b' "$(for_cpu '\x90\x90\x90\x90' '\x1f\x20\x03\xd5')" >nop.bin
	holds '.bytes == 4' --assembler /no/as --code nop.bin --init-code - <nop.bin
	refused 1 "install binutils" --assembler /no/as nop
	refused 1 "made no" --assembler true nop
	refused 1 "cannot read the snippet" --code none.bin
	refused 1 "cannot read the snippet" --code .
	refused 1 "objcopy" --code "$upmu"
	refused 1 "longer than 65536" --code /dev/zero
	refused 1 "no instructions" --code /dev/null
}

@test "text that does not assemble is refused, with its line" {
	refused 1 "the snippet does not assemble: line 2: " $'nop\nfrobnicate'
	refused 1 "the init code does not assemble: line 1: " --init frobnicate nop
	refused 1 "uses 'memcpy'" "$(for_cpu 'call memcpy' 'bl memcpy')"
	refused 1 "only a linker" 'here: .quad here'
	refused 1 "section .foo" 'nop; .section .foo; nop'
	refused 1 "section .data" 'nop; .data; .byte 1'
	refused 1 "no instructions" ''
	refused 1 "longer than 65536" '.fill 70000, 4'
	refused 1 "megabytes" --timeout 60 '.fill 1 << 28, 4, 1'
}

@test "text that would assemble to something else is refused" {
	refused 1 "$(for_cpu "'qword ptr [rdi]'" movk)" "$(for_cpu 'add eax, dword [rsi]' 'ldr x2, =5')"
	refused 1 "the init code has a ';' in a comment" --init "nop $(for_cpu '#' //) one; nop" nop
	refused 1 "end it with '.balign 32'" 'nop; .balign 32; nop'
}

@test "every copy is aligned as the snippet asks" {
	holds '.bytes == 512' --unroll 3 "$(for_cpu \
		'1: lea rax, [rip + 1b]; test eax, 511; jz 2f; ud2; .balign 512; 2:' \
		'1: adr x2, 1b; tst x2, 511; b.eq 2f; udf 0; .balign 512; 2:')"
}

@test "no shell sees the text, and no file is left" {
	mkdir empty
	cd empty
	TMPDIR=$PWD holds .bytes $'nop /* \'; touch a; \' "; touch b; " $(touch c) `touch d` \xff */'
	TMPDIR=$PWD refused 1 "does not assemble" '$(touch e)'
	[[ -z $(ls -A) ]]
}

@test "a crash is explained" {
	refused 1 "may not use address 0x10" "$(for_cpu 'mov rax, [rbx + 16]' 'ldr x2, [x3, 16]')"
	refused 1 "the snippet crashed at byte 4 (SIGILL)" "$(for_cpu 'add rax, 1; ud2' 'nop; udf 0')"
	refused 1 "the init code crashed at byte 0 (SIGTRAP)" --init "$(for_cpu int3 'brk 0')" nop
	refused 1 "ran off the scratch buffer" --unroll 300 \
		"$(for_cpu 'add rdi, 4096; mov [rdi], eax' 'add x0, x0, 4096; str x2, [x0]')"
	refused 1 "left its own code" ret
	if [[ $(uname -m) == x86_64 ]]; then
		refused 1 "division by zero" 'div rcx'
		refused 1 "privileged" hlt
	fi
}

@test "a clobbered stack pointer is explained" {
	local words="the snippet clobbers the stack pointer"
	refused 1 "$words" "$(for_cpu 'push rax' 'sub sp, sp, 16')"
	refused 1 "$words" "$(for_cpu 'xor esp, esp' 'mov sp, x2')"
	refused 1 "$words" "$(for_cpu 'xor esp, esp; push rax' 'mov sp, x2; str x2, [sp]')"
	refused 1 "the init code clobbers" --init "$(for_cpu 'pop rax' 'add sp, sp, 16')" nop
}

@test "an estimate from runs too short for the clock is never steady" {
	for _ in 1 2 3 4; do
		"$upmu" asm --json --unroll 1 --loops 1 --max-time 0.02 nop | jq_true '(.estimated and .steady) | not'
	done
}

@test "a hang ends, and leaves no process" {
	cp "$upmu" ./upmu
	upmu=$PWD/upmu
	# A jump to itself. As text, the assembler would have only that second too.
	printf %b "$(for_cpu '\xeb\xfe' '\x00\x00\x00\x14')" >jump
	refused 1 "the snippet hangs" --timeout 1 --code jump
	[[ -z $(find /proc/[0-9]*/exe -lname "$upmu" 2>/dev/null) ]]
}

@test "a snippet's system calls do not reach the tool" {
	refused 1 "ended its process, with status 0" \
		"$(for_cpu 'mov eax, 231; xor edi, edi; syscall' 'mov x8, 94; mov x0, 0; svc 0')"
	refused 1 "starts a process" \
		"$(for_cpu 'mov eax, 57; syscall' 'mov x8, 220; mov x0, 17; mov x1, 0; svc 0')"
	# What it writes to standard output would spoil the JSON.
	holds .bytes "$(for_cpu 'mov eax, 1; mov edi, 1; mov edx, 1; syscall' \
		'mov x8, 64; mov x0, 1; mov x2, 1; svc 0')"
}

@test "usage errors" {
	refused 2 "give one of"
	refused 2 "only one of" --table nop
	refused 2 "in quotes" imul rax, rax
	refused 2 "--table takes no" --table -e cycles
	refused 2 "given twice" --init nop --init nop nop
	refused 2 "whole number" --unroll 0 nop
	refused 2 "whole number" --loops -1 nop
	refused 2 "seconds" --timeout nan nop
	refused 1 "lower --unroll" --unroll 1000000 '.rept 100; nop; .endr'
	refused 1 "cannot run on CPU 1000" -C 1000 nop
}

@test "the table has both figures for at least 50 instructions" {
	holds '.source and (.instructions
		| (map(.name) | unique | length) == length
		and (map(select(.latency and .throughput)) | length) >= 50
		and all((.latency == null) == (.missing != null)))' --table
}

@test "the table's text has a line for each instruction" {
	run -0 --separate-stderr "$upmu" asm --table --max-time 0.001
	[[ ${lines[0]} =~ ^instruction\ +latency\ +throughput$ ]]
	(($(grep -cE '[0-9]\.[0-9]{2}[ ?]+-?[0-9]+\.[0-9]{2}' <<<"$output") >= 50))
}
