/* SPDX-License-Identifier: MIT */
/* The dialect of a text, and what GNU as would take in another sense than its writer did. */
#ifndef UPMU_ASM_DIALECT_H
#define UPMU_ASM_DIALECT_H

enum asm_syntax {
	ASM_SYNTAX_AUTO,
	ASM_SYNTAX_INTEL,
	ASM_SYNTAX_ATT,
	ASM_SYNTAX_ARM64
};

/* For x86-64: AT&T if a register or a constant has its prefix, or else Intel. */
enum asm_syntax asm_guess_syntax(const char *text);
/* Fails with -EINVAL on what would assemble without a word, but to other code than was meant. */
int asm_dialect_check(const char *text, enum asm_syntax syntax, const char *what);

#endif
