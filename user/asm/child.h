/* SPDX-License-Identifier: MIT */
/* Runs a function in a process of its own, which may crash or hang. */
#ifndef UPMU_ASM_CHILD_H
#define UPMU_ASM_CHILD_H

#include <stdbool.h>

struct asm_child {
	int (*run)(void *data); /* returns the exit status; its standard files are /dev/null */
	void *data;
	double timeout; /* seconds for which it may leave *progress as it is */
	const volatile unsigned long *progress; /* in shared memory, or NULL */
};

struct asm_ending {
	bool hung;
	int signal; /* that killed it, or 0 */
	int status;
};

/* Nothing of the child or its descendants is left afterwards. Fails only if it cannot start. */
int asm_child_run(const struct asm_child *child, struct asm_ending *ending);

#endif
