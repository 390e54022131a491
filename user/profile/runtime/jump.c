// SPDX-License-Identifier: MIT
/* Where a longjmp() is going. glibc keeps that stack pointer scrambled with a secret. */
#include <setjmp.h>

#include "runtime.h"

static uintptr_t scrambled_sp(const struct __jmp_buf_tag *buffer)
{
#ifdef __x86_64__
	uintptr_t word = buffer->__jmpbuf[6];

	return word >> 17 | word << 47;
#else
	return buffer->__jmpbuf[13];
#endif
}

static __attribute__((noinline)) uintptr_t secret(void)
{
	jmp_buf buffer;
	uintptr_t sp;

	_setjmp(buffer);
#ifdef __x86_64__
	__asm__ __volatile__("mov %%rsp, %0" : "=r"(sp));
#else
	__asm__ __volatile__("mov %0, sp" : "=r"(sp));
#endif
	return scrambled_sp(buffer) ^ sp;
}

void upmu_prof_jump(const void *jmpbuf)
{
	if (upmu_prof_self)
		upmu_prof_slow_path(0, 0, scrambled_sp(jmpbuf) ^ secret(), 0, OP_JUMP);
}
