// SPDX-License-Identifier: MIT
#include "interpose.h"

#define INTERPOSE_JUMP(name)                     \
	INTERPOSE(void, name, void *, int);      \
	void own_##name(void *buffer, int value) \
	{                                        \
		upmu_prof_jump(buffer);          \
		REAL(name)(buffer, value);       \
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
	saved.mark = NULL;
	saved.count = 0;
	upmu_prof_slow_path((uintptr_t)&saved, 0, (uintptr_t)&saved, 0, OP_SUSPEND);
	result = REAL(swapcontext)(from, to);
	upmu_prof_slow_path((uintptr_t)&saved, 0, (uintptr_t)&saved, 0, OP_RESUME);
	return result;
}

#ifndef UPMU_WRAP
/* A signal handler may jump, and may not call dlsym(). */
__attribute__((constructor)) static void find_real_functions(void)
{
	(void)REAL(longjmp);
	(void)REAL(_longjmp);
	(void)REAL(siglongjmp);
	(void)REAL(__longjmp_chk);
	(void)REAL(swapcontext);
}
#endif
