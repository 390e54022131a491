// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/error.h"
#include "program.h"

#define LINE 64

#ifdef __x86_64__
#define JUMP_SIZE 5
#define TRAP 0xcc

static const uint8_t barrier[] = { 0x0f, 0xae, 0xf0, 0x0f, 0xae, 0xe8 }; /* mfence; lfence */

static void put_jump(uint8_t *at, const uint8_t *target)
{
	int32_t distance = (int32_t)(target - (at + JUMP_SIZE));

	at[0] = 0xe9;
	memcpy(at + 1, &distance, sizeof(distance));
}

static bool has_avx(void)
{
	return __builtin_cpu_supports("avx");
}
#else
#define JUMP_SIZE 4
#define TRAP 0

static const uint32_t barrier[] = { 0xd5033b9f, 0xd5033fdf }; /* dsb ish; isb */

static void put_jump(uint8_t *at, const uint8_t *target)
{
	uint32_t word = 0x14000000 | ((uint32_t)((target - at) / 4) & 0x3ffffff);

	memcpy(at, &word, sizeof(word));
}

static bool has_avx(void)
{
	return false;
}
#endif

static int no_memory(void)
{
	return upmu_fail(ENOMEM, "cannot map memory for the snippet (%s); free some and try again",
			 strerror(errno));
}

static uint8_t *map_guarded(size_t reach)
{
	uint8_t *map =
		mmap(NULL, 2 * (ASM_GUARD + reach), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED || mprotect(map + ASM_GUARD, 2 * reach, PROT_READ | PROT_WRITE))
		return NULL;
	/* Untouched pages would all be the one zero page, and always in the cache. */
	memset(map + ASM_GUARD, 0, 2 * reach);
	return map + ASM_GUARD + reach;
}

int asm_memory_map(struct asm_memory *memory)
{
	memory->has_avx = has_avx();
	memory->scratch = map_guarded(ASM_SCRATCH_REACH);
	memory->stack = map_guarded(ASM_STACK_REACH);
	return memory->scratch && memory->stack ? 0 : no_memory();
}

static size_t stub_offset(const uint8_t *label)
{
	return (uintptr_t)label - (uintptr_t)asm_stub;
}

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

int asm_program_build(struct asm_program *program, const struct asm_code *init,
		      const struct asm_code *snippet, size_t copies)
{
	size_t page = sysconf(_SC_PAGESIZE), stub = stub_offset(asm_stub_end);
	size_t init_size = init ? init->size : 0;
	size_t alignment = MIN(MAX(snippet->alignment, LINE), page);
	size_t body = round_up(stub + init_size + sizeof(barrier) + JUMP_SIZE, alignment);
	size_t text = round_up(body + copies * snippet->size + JUMP_SIZE, page);
	uint8_t *map;

	if (program->map)
		munmap(program->map, program->size);
	memset(program, 0, sizeof(*program));
	map = mmap(NULL, page + text, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (map == MAP_FAILED)
		return no_memory();
	program->map = map;
	program->size = page + text;
	program->entry = map + page;
	program->init = program->entry + stub;
	program->body = program->entry + body;
	program->end = program->body + copies * snippet->size;

	memset(program->entry, TRAP, text);
	memcpy(program->entry, asm_stub, stub);
	put_jump(program->entry + stub_offset(asm_stub_top), program->body);
	if (init)
		memcpy(program->init, init->bytes, init_size);
	/*
	 * While a store of the init code is in flight, some cores hand its value to loads in no time,
	 * for a stretch that differs from run to run.
	 */
	memcpy(program->init + init_size, barrier, sizeof(barrier));
	put_jump(program->init + init_size + sizeof(barrier), program->body);
	for (size_t i = 0; i < copies; i++)
		memcpy(program->body + i * snippet->size, snippet->bytes, snippet->size);
	put_jump(program->end, program->entry + stub_offset(asm_stub_again));

	if (mprotect(program->entry, text, PROT_READ | PROT_EXEC))
		return upmu_fail(
			errno,
			"cannot make the snippet executable (%s); allow that in the system's security policy",
			strerror(errno));
	__builtin___clear_cache((char *)program->entry, (char *)program->entry + text);
	return 0;
}
