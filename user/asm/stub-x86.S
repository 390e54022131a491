/* SPDX-License-Identifier: MIT */
#ifdef __x86_64__
#include "stub.h"

#define VARIABLE(offset) .Lstub - ASM_STUB_DATA + offset(%rip)
#define PASSES VARIABLE(0)
#define SPARE VARIABLE(8)
#define CALLER_SP VARIABLE(16)
#define HAS_AVX VARIABLE(24)
#define FPU VARIABLE(64)

	.section .rodata
	.irp name, asm_stub, asm_stub_again, asm_stub_top, asm_stub_end
	.globl \name
	.hidden \name
	.endr

asm_stub:
.Lstub:
	.irp r, rbx, rbp, r12, r13, r14, r15
	push %\r
	.endr
	pushfq
	mov %rsp, CALLER_SP
	mov %rdi, PASSES
	mov %ecx, HAS_AVX
	fxsave64 FPU

	test %ecx, %ecx
	jz 1f
	vzeroupper
1:
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	pxor %xmm\n, %xmm\n
	.endr
	mov %rdx, %rsp
	.irp r, rdi, rbp, r14
	mov %rsi, %\r
	.endr
	.irp r, rax, rbx, rcx, rdx, r8, r9, r10, r11, r12, r13, r15
	xor %\r, %\r
	.endr
	jmp .Lend

.Lleave:
	mov %rsp, %rax
	mov CALLER_SP, %rsp
	popfq
	cmpl $0, HAS_AVX
	jz 1f
	vzeroupper
1:
	fxrstor64 FPU
	.irp r, r15, r14, r13, r12, rbp, rbx
	pop %\r
	.endr
	ret
.Llast:
	jmp .Lleave

asm_stub_again:
	mov %rcx, SPARE
	mov PASSES, %rcx
	lea -1(%rcx), %rcx
	mov %rcx, PASSES
	jrcxz .Llast
	mov SPARE, %rcx
asm_stub_top:
	.skip 5
asm_stub_end:
.Lend:
#endif

	.section .note.GNU-stack, "", %progbits
