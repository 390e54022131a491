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
	size_t alignment; /* that its directives count on, or 0 */
};

/* Both fail with -EINVAL, -ENOEXEC or -E2BIG. @what names the code in that: "the snippet". */
/* The .text of an ELF object, which must need nothing else. */
int asm_code_from_object(struct asm_code *code, int fd, const char *what);
/* A file of raw machine code; "-" is standard input. */
int asm_code_read(struct asm_code *code, const char *path, const char *what);

#endif
