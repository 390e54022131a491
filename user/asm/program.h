/* SPDX-License-Identifier: MIT */
/* Copies of a snippet in a loop, ready to call. */
#ifndef UPMU_ASM_PROGRAM_H
#define UPMU_ASM_PROGRAM_H

#include <stdbool.h>

#include "code.h"
#include "stub.h"

/* The scratch buffer reaches this far on each side of the registers that point to it. */
#define ASM_SCRATCH_REACH (1UL << 20)
/* Nothing is mapped this far beyond either end of it, nor of the stack. */
#define ASM_GUARD (1UL << 20)
/* The most that the copies in one program may take. */
#define ASM_MAX_BODY (32UL << 20)

#ifdef __x86_64__
#define ASM_SCRATCH_REGISTERS "rdi, rsi, rbp and r14"
#else
#define ASM_SCRATCH_REGISTERS "x0, x1 and x28"
#endif

/* Each points to the middle of its area, which lasts as long as the process. */
struct asm_memory {
	uint8_t *scratch, *stack;
	bool has_avx;
};

struct asm_program {
	uint8_t *map;
	size_t size;
	uint8_t *entry, *init, *body, *end;
};

int asm_memory_map(struct asm_memory *memory);

/* program is zeroed or built before, and is then replaced. init may be NULL. */
int asm_program_build(struct asm_program *program, const struct asm_code *init,
		      const struct asm_code *snippet, size_t copies);

/* Runs the init code, then the copies, passes times. Returns how far the stack pointer moved. */
static inline intptr_t asm_program_run(const struct asm_program *program,
				       const struct asm_memory *memory, uint64_t passes)
{
	asm_stub_entry *entry = (asm_stub_entry *)(void *)program->entry;
	void *left = entry(passes, memory->scratch, memory->stack, memory->has_avx);

	return (intptr_t)((uintptr_t)left - (uintptr_t)memory->stack);
}

#endif
