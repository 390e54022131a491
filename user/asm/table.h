/* SPDX-License-Identifier: MIT */
/* Latency and throughput of common instructions. */
#ifndef UPMU_ASM_TABLE_H
#define UPMU_ASM_TABLE_H

#include "measure.h"

/* Registers that instructions of one kind work on. */
struct asm_bank {
	const char *names; /* with a space after each */
	const char *init; /* gives them, and the operands that stay constant, ordinary values */
};

struct asm_instruction {
	const char *name;
	const struct asm_bank *bank;
	/* With '@' for a register: the bank's first gives the latency, all in turn the throughput. */
	const char *text;
	const char *throughput; /* in place of text, if that would still form one chain */
	const char *init; /* after the bank's */
	bool (*present)(void); /* where an older CPU would silently run another instruction */
};

extern const struct asm_instruction asm_instructions[];
extern const size_t asm_instruction_count;

/*
 * Writes text once for each of the first "most" names, with that name for '@', and returns how
 * often; text with no '@' is written once. Returns -1 if out is too small.
 */
int asm_expand(char *out, size_t size, const char *text, const char *names, int most);

/* Measures and prints all of them; request has the settings. Returns the exit status. */
int asm_table(struct asm_request *request, const struct asm_assembler *assembler, bool json);

#endif
