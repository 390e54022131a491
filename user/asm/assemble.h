/* SPDX-License-Identifier: MIT */
/* From text to machine code, through GNU as. */
#ifndef UPMU_ASM_ASSEMBLE_H
#define UPMU_ASM_ASSEMBLE_H

#include "code.h"

enum asm_syntax {
	ASM_SYNTAX_AUTO,
	ASM_SYNTAX_INTEL,
	ASM_SYNTAX_ATT
};

struct asm_assembler {
	const char *program; /* GNU as */
	enum asm_syntax syntax; /* on x86-64 */
	double timeout; /* seconds */
};

/* Fails with -EINVAL for the text, -ENOENT with no assembler, and -E2BIG or -ETIMEDOUT. */
int asm_code_assemble(struct asm_code *code, const char *text, const char *what,
		      const struct asm_assembler *assembler);
/* AT&T if a register or a constant has its prefix, or else Intel. */
enum asm_syntax asm_guess_syntax(const char *text);

#endif
