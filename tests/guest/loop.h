/* SPDX-License-Identifier: MIT */
/*
 * Loops that retire exactly n instructions, set-up included. n names a volatile uint64_t on the
 * stack, so that the compiler has nothing to add before the loop.
 */
#ifndef UPMU_TESTS_LOOP_H
#define UPMU_TESTS_LOOP_H

#include <stdint.h>

#define LONG_LOOP_BLOCK 512

#ifdef __x86_64__
#define LOOP_LOAD "mov %1, %0\n"
#define LOOP_JUMP "jmp"
#define LOOP_REPEAT(step) "sub $" step ", %0\n jnz 1b\n"
#define LOOP_TAKE_TWO "sub $2, %0\n"
#else
#define LOOP_LOAD "ldr %0, %1\n"
#define LOOP_JUMP "b"
#define LOOP_REPEAT(step) "subs %0, %0, #" step "\n b.ne 1b\n"
#define LOOP_TAKE_TWO "sub %0, %0, #2\n"
#endif

#define LOOP_ASM(n, text)                                                                          \
	do {                                                                                       \
		uint64_t loop_left;                                                                \
                                                                                                   \
		__asm__ __volatile__(LOOP_LOAD text : "=&r"(loop_left) : "m"(n) : "cc", "memory"); \
	} while (0)

/* n is even and at least 4. n / 2 - 1 of the instructions are branches. */
#define LOOP(n) LOOP_ASM(n, LOOP_TAKE_TWO "1:\n" LOOP_REPEAT("2"))

/* n is a multiple of LONG_LOOP_BLOCK. Mostly NOPs, which an emulator runs by the billion. */
#define LONG_LOOP(n)                                                                             \
	LOOP_ASM(n, LOOP_JUMP                                                                    \
		 " 2f\n .balign 2048\n 1: nop\n nop\n 2: .rept 508\n nop\n .endr\n" LOOP_REPEAT( \
			 "512"))

#endif
