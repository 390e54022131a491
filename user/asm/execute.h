/* SPDX-License-Identifier: MIT */
/* One run of a program in the measuring process, and what that process leaves for its parent. */
#ifndef UPMU_ASM_EXECUTE_H
#define UPMU_ASM_EXECUTE_H

#include "measure.h"
#include "program.h"

struct asm_fault {
	int signal, code;
	uintptr_t address, pc, sp;
};

/* Lies in shared memory, so the parent knows where the child was when it died. */
struct asm_runner {
	const struct asm_request *request;
	struct asm_memory memory;
	const char *what; /* on trial: "the init code", then "the snippet" */
	struct asm_program running; /* its entry is NULL between runs */
	volatile unsigned long progress;
	struct asm_fault fault;
	bool stack_moved, finished;
	int err;
	char error[UPMU_ERROR_SIZE];
	struct asm_result result;
};

/*
 * Runs a program between upmu_start() and upmu_stop(), or with neither if u is NULL, and returns
 * the ticks. The process ends here if the stack pointer moved.
 */
uint64_t asm_execute(struct asm_runner *runner, const struct asm_program *program, uint64_t passes,
		     struct upmu *u, struct upmu_sample *sample);

#endif
