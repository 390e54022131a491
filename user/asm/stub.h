/* SPDX-License-Identifier: MIT */
/*
 * The stub is a template, copied to the start of each program:
 *
 *	asm_stub	saves the caller's state, sets the registers, goes to asm_stub_end
 *	asm_stub_again	counts one pass, with no register or flag changed; after the last, restores
 *			the caller's state and returns the stack pointer that the snippet left
 *	asm_stub_top	a jump to the first copy, written by the builder
 *	asm_stub_end	the init code, a barrier, a jump to the copies, the copies, a jump back
 *
 * Its variables lie ASM_STUB_DATA bytes before it, in a page of their own.
 */
#ifndef UPMU_ASM_STUB_H
#define UPMU_ASM_STUB_H

/* Far from the page offsets that snippets use most, whose loads would wait for its stores. */
#define ASM_STUB_DATA 0x900
/* The stack reaches this far on each side of the stack pointer. */
#define ASM_STACK_REACH 65536

#ifndef __ASSEMBLER__
#include <stdint.h>

extern const uint8_t asm_stub[], asm_stub_again[], asm_stub_top[], asm_stub_end[];

typedef void *asm_stub_entry(uint64_t passes, void *scratch, void *stack, int has_avx);
#endif

#endif
