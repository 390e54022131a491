// SPDX-License-Identifier: MIT
#include <setjmp.h>

#include "interpose.h"
#include "profile/runtime/suspension.h"

/* Where a longjmp() is going. glibc keeps that stack pointer scrambled with a secret. */
static uintptr_t scrambled_sp(const struct __jmp_buf_tag *buffer)
{
#ifdef __x86_64__
	uintptr_t word = buffer->__jmpbuf[6];

	return word >> 17 | word << 47;
#else
	return buffer->__jmpbuf[13];
#endif
}

static __attribute__((noinline)) uintptr_t jump_secret(void)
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

/* Two frames give the same secret only if a jmp_buf is laid out as this file assumes. */
static __attribute__((noinline)) void report_jump(const void *buffer, uintptr_t secret)
{
	if (jump_secret() == secret)
		upmu_prof_slow_path(0, 0, scrambled_sp(buffer) ^ secret, 0, OP_JUMP);
}

#define INTERPOSE_JUMP(name)                                \
	INTERPOSE(void, name, void *, int);                 \
	void own_##name(void *buffer, int value)            \
	{                                                   \
		if (upmu_prof_file)                         \
			report_jump(buffer, jump_secret()); \
		REAL(name)(buffer, value);                  \
	}

INTERPOSE_JUMP(longjmp)
INTERPOSE_JUMP(_longjmp)
INTERPOSE_JUMP(siglongjmp)
INTERPOSE_JUMP(__longjmp_chk)

INTERPOSE(int, swapcontext, void *, const void *);

int own_swapcontext(void *from, const void *to)
{
	struct suspension saved;
	int result;

	if (upmu_prof_inert)
		return REAL(swapcontext)(from, to);
	saved.mark = 0;
	saved.count = 0;
	upmu_prof_slow_path((uintptr_t)&saved, 0, (uintptr_t)&saved, 0, OP_SUSPEND);
	result = REAL(swapcontext)(from, to);
	if (saved.mark)
		upmu_prof_slow_path((uintptr_t)&saved, 0, (uintptr_t)&saved, 0, OP_RESUME);
	return result;
}
