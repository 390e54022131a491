/* SPDX-License-Identifier: MIT */
#ifdef __aarch64__
#include "stub.h"

/* Offsets among the variables. */
#define PASSES 0
#define CALLER_SP 8
/* No store is relative to the program counter, so two registers wait far up the stack. */
#define SPARE (32768 - ASM_STUB_DATA)

	.section .rodata
	.irp name, asm_stub, asm_stub_again, asm_stub_top, asm_stub_end
	.globl \name
	.hidden \name
	.endr

	.macro callers op
	\op x19, x20, [sp, #0]
	\op x21, x22, [sp, #16]
	\op x23, x24, [sp, #32]
	\op x25, x26, [sp, #48]
	\op x27, x28, [sp, #64]
	\op x29, x30, [sp, #80]
	\op d8, d9, [sp, #96]
	\op d10, d11, [sp, #112]
	\op d12, d13, [sp, #128]
	\op d14, d15, [sp, #144]
	\op x9, x10, [sp, #160]
	\op x11, x18, [sp, #176]
	.endm

	.balign 4
asm_stub:
.Lstub:
	mrs x9, fpcr
	mrs x10, tpidr_el0
	sub sp, sp, #192
	callers stp
	adr x16, .Lstub - ASM_STUB_DATA
	mov x17, sp
	stp x0, x17, [x16, #PASSES]

	mov sp, x2
	mov x0, x1
	mov x28, x1
	.irp n, 2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,29,30
	mov x\n, #0
	.endr
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	movi v\n\().2d, #0
	.endr
	cmp x2, #0
	b .Lend

.Lleave:
	mov x0, sp
	ldr x17, [x16, #CALLER_SP]
	mov sp, x17
	callers ldp
	add sp, sp, #192
	msr fpcr, x9
	msr tpidr_el0, x10
	ret

asm_stub_again:
	str x16, [sp, #SPARE]
	str x17, [sp, #SPARE + 8]
	adr x16, .Lstub - ASM_STUB_DATA
	ldr x17, [x16, #PASSES]
	sub x17, x17, #1
	str x17, [x16, #PASSES]
	cbz x17, .Lleave
	ldr x16, [sp, #SPARE]
	ldr x17, [sp, #SPARE + 8]
asm_stub_top:
	.skip 4
asm_stub_end:
.Lend:
#endif

	.section .note.GNU-stack, "", %progbits
