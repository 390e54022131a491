/* SPDX-License-Identifier: MIT */
/* Latency and throughput of common instructions. */
#ifndef UPMU_ASM_TABLE_H
#define UPMU_ASM_TABLE_H

#include "assemble.h"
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

struct asm_figure {
	char *text;
	int count; /* of instructions under test in it */
	double cycles; /* for each; NaN if unknown */
	bool steady;
};

struct asm_row {
	const char *name, *missing;
	char *init;
	struct asm_figure latency, throughput;
};

struct asm_table {
	struct asm_request *request; /* has the settings */
	const struct asm_assembler *assembler;
	enum upmu_source source; /* of every figure so far */
};

/*
 * Makes a figure's text: once for each of the first @most names, with that name for '@'; or once, if
 * it has no '@'. The caller frees it.
 */
struct asm_figure asm_expand(const char *text, const char *names, int most);

/* Fails as asm_measure() does, or with -EBUSY. The row is to be freed in either case. */
int asm_row_measure(struct asm_row *row, struct asm_table *table,
		    const struct asm_instruction *instruction);
void asm_row_free(struct asm_row *row);

#endif
