/* SPDX-License-Identifier: MIT */
/* From text to machine code, through GNU as. */
#ifndef UPMU_ASM_ASSEMBLE_H
#define UPMU_ASM_ASSEMBLE_H

#include "code.h"
#include "dialect.h"

struct asm_assembler {
	const char *program; /* GNU as */
	enum asm_syntax syntax; /* on x86-64 */
	double timeout; /* seconds */
};

/* Fails with -EINVAL for the text, -ENOENT with no assembler, and -E2BIG or -ETIMEDOUT. */
int asm_code_assemble(struct asm_code *code, const char *text, const char *what,
		      const struct asm_assembler *assembler);
#endif
