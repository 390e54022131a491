/* SPDX-License-Identifier: MIT */
/* Machine code, and where it comes from. Failures leave a sentence for upmu_error(). */
#ifndef UPMU_ASM_CODE_H
#define UPMU_ASM_CODE_H

#include <stddef.h>
#include <stdint.h>

#define ASM_MAX_CODE 65536

#ifdef __x86_64__
#define ASM_ARCHITECTURE "x86-64"
#else
#define ASM_ARCHITECTURE "arm64"
#endif

/* sparse does not know it. */
#ifdef __CHECKER__
int __builtin_cpu_supports(const char *feature);
#endif

struct asm_code {
	size_t size;
	uint8_t bytes[ASM_MAX_CODE];
};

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

/* Below, what names the code in a sentence: "the snippet". */
int asm_code_assemble(struct asm_code *code, const char *text, const char *what,
		      const struct asm_assembler *assembler);
/* The .text of an ELF object, which must need nothing else. */
int asm_code_from_object(struct asm_code *code, int fd, const char *what);
/* A file of raw machine code; "-" is standard input. */
int asm_code_read(struct asm_code *code, const char *path, const char *what);

/* AT&T if a register or a constant has its prefix, or else Intel. */
enum asm_syntax asm_guess_syntax(const char *text);

#endif
