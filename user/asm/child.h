/* SPDX-License-Identifier: MIT */
/* Runs a function in a process of its own, which may crash or hang. */
#ifndef UPMU_ASM_CHILD_H
#define UPMU_ASM_CHILD_H

#include <errno.h>
#include <sys/wait.h>

struct asm_child {
	int (*run)(void *data); /* returns the exit status; its standard files are /dev/null */
	void *data;
	double timeout; /* seconds for which it may leave *progress as it is */
	const volatile unsigned long *progress; /* in shared memory, or NULL */
};

#define ASM_HUNG (-ETIMEDOUT)

/*
 * Returns the wait status; or ASM_HUNG; or fork()'s error, with a sentence. Nothing of the child or
 * its descendants is left afterwards.
 */
int asm_child_run(const struct asm_child *child);

#endif
