// SPDX-License-Identifier: MIT
/* The parts of 'upmu asm' that need no assembler and no counter. */
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "asm/assemble.h"
#include "asm/minima.h"
#include "asm/program.h"
#include "asm/table.h"

static void add_all(struct asm_minima *minima, enum asm_length length, const uint64_t *samples)
{
	for (; *samples; samples++)
		asm_minima_add(minima, length, *samples);
}

static void minima_ignore_noise(void **state)
{
	struct asm_minima minima = { 0 };

	(void)state;
	add_all(&minima, ASM_SHORT, (uint64_t[]){ 9000, 3105, 3100, 70000, 3110, 3101, 5000, 0 });
	assert_true(isnan(asm_minima_per_copy(&minima, 1000)));
	add_all(&minima, ASM_LONG, (uint64_t[]){ 6120, 6100, 6110, 0 });
	assert_true(asm_minima_per_copy(&minima, 1000) == 3);
	assert_false(asm_minima_steady(&minima, 0));
	asm_minima_add(&minima, ASM_LONG, 6131);
	assert_false(asm_minima_steady(&minima, 0));
	assert_true(asm_minima_steady(&minima, 1));
	asm_minima_add(&minima, ASM_LONG, 6125);
	assert_true(asm_minima_steady(&minima, 0));
	/* One lucky sample stands alone. */
	asm_minima_add(&minima, ASM_SHORT, 2900);
	assert_false(asm_minima_steady(&minima, 0));
}

static void a_negative_difference_is_not_huge(void **state)
{
	struct asm_minima minima = { 0 };

	(void)state;
	add_all(&minima, ASM_SHORT, (uint64_t[]){ 110, 110, 110, 110, 0 });
	add_all(&minima, ASM_LONG, (uint64_t[]){ 100, 100, 100, 100, 0 });
	assert_true(asm_minima_per_copy(&minima, 10) == -1);
	assert_false(asm_minima_steady(&minima, 1));
}

static void syntax_is_told_from_the_text(void **state)
{
	(void)state;
	assert_int_equal(asm_guess_syntax("imul rax, rax"), ASM_SYNTAX_INTEL);
	assert_int_equal(asm_guess_syntax("imul %rax, %rax"), ASM_SYNTAX_ATT);
	assert_int_equal(asm_guess_syntax("pushq $1"), ASM_SYNTAX_ATT);
	assert_int_equal(asm_guess_syntax("jmp $+2; mov eax, 7 % 2"), ASM_SYNTAX_INTEL);
	assert_int_equal(asm_guess_syntax("inc rax # as inc %rax"), ASM_SYNTAX_INTEL);
	assert_int_equal(asm_guess_syntax("inc rax /* %rax */"), ASM_SYNTAX_INTEL);
	assert_int_equal(asm_guess_syntax("#\ninc %rax"), ASM_SYNTAX_ATT);
}

static void check_texts(enum asm_syntax syntax, const char *words, const char *const *texts)
{
	for (; *texts; texts++) {
		int err = asm_dialect_check(*texts, syntax, "it");

		if (words ? !err || !strstr(upmu_error(), words) : err)
			fail_msg("'%s' gave: %s", *texts, err ? upmu_error() : "no refusal");
	}
}

#define REFUSED(syntax, words, ...) \
	check_texts(ASM_SYNTAX_##syntax, words, (const char *[]){ __VA_ARGS__, NULL })
#define ACCEPTED(syntax, ...) REFUSED(syntax, NULL, __VA_ARGS__)

static void other_dialects_are_refused(void **state)
{
	(void)state;
	REFUSED(INTEL, "ptr", "mov al, BYTE[rsi]", "nop; movaps xmm0, oword [rdi]",
		"jmp near [rdi]", "mov eax, dword ptr dword [rdi]", "vmovaps ymm0, yword [rdi]",
		"mov eax, dword");
	REFUSED(ATT, "ptr", "inc %rax; .intel_syntax noprefix; mov rax, qword [rdi]");
	REFUSED(INTEL, "octal", "add eax, 010", "mov eax, [rdi+0020]");
	REFUSED(INTEL, "parentheses", "mov eax, 1+2<<3", "and eax, 1<<12-1", "mov eax, 1|2+3",
		"mov eax, 1<<2*2", "mov eax, 4|6&3", "push (1)+2 shl 3", "mov eax, 1+(2)<<3");
	REFUSED(INTEL, "comment", "inc eax # one; inc ebx", "// one; nop");
	REFUSED(ARM64, "comment", "nop // one; nop", "nop; # two; nop");
	REFUSED(ATT, "64-bit", ".code32; inc %eax");
	REFUSED(INTEL, "prefix", "nop; lock", "rep; # why\n");
	REFUSED(ARM64, "movk", "ldr x2, =0x123456789");
}

static void plain_text_is_accepted(void **state)
{
	(void)state;
	ACCEPTED(INTEL, "", "mov rax, QWORD PTR[rdi]", ".byte 0x90; .word 1", "nop # a qword",
		 "nop /* byte; 010 */; nop", "nop # one; two\nnop", ".ascii \"word # ;\"",
		 "mov al, '#'; nop", "vaddps zmm0, zmm1, dword bcst [rdi]",
		 "mov eax, 0; add al, 07", "mov eax, 0x010", "mov eax, (1<<12)-1",
		 "mov eax, 1<<3|1", "push -1<<3", "and eax, -1<<3",
		 "lea rax, [rdi+rsi*4-8]; and eax, 1|2", "rep; movsb", "lock; add [rdi], eax",
		 "jmp lock; lock:", "nop; xor eax, 1+1", "l: shl eax, 1+1",
		 "lock and dword ptr [rdi], 1+2");
	ACCEPTED(ATT, "mov $0644, %edx", "word: jmp word", "and $1<<12-1, %eax");
	ACCEPTED(ARM64, "add x0, x0, #1; nop", "ldr x2, =5; b 1f; .ltorg; 1:", "n = 5; mov x2, n");
}

static void assert_expands(struct asm_figure figure, const char *text, int count)
{
	assert_string_equal(figure.text, text);
	assert_int_equal(figure.count, count);
	free(figure.text);
}

static void templates_expand(void **state)
{
	(void)state;
	assert_expands(asm_expand("op @, @", "a b10 ", INT_MAX), "op a, a; op b10, b10", 2);
	assert_expands(asm_expand("op @", "a b ", 1), "op a", 1);
	assert_expands(asm_expand("op", "a b ", INT_MAX), "op", 1);
}

/* Each copy adds 1 to the register that the loop borrows, and stores it; the init code sets 1000. */
#ifdef __x86_64__
static const struct asm_code init = { .size = 5, .bytes = { 0xb9, 0xe8, 0x03, 0, 0 } };
static const struct asm_code count = { .size = 6, .bytes = { 0x48, 0xff, 0xc1, 0x48, 0x89, 0x0f } };
static const struct asm_code lower_stack = { .size = 4, .bytes = { 0x48, 0x83, 0xec, 0x10 } };
#else
static const struct asm_code init = { .size = 4, .bytes = { 0x11, 0x7d, 0x80, 0xd2 } };
static const struct asm_code count = { .size = 8,
				       .bytes = { 0x31, 0x06, 0, 0x91, 0x11, 0, 0, 0xf9 } };
static const struct asm_code lower_stack = { .size = 4, .bytes = { 0xff, 0x43, 0, 0xd1 } };
#endif

static void a_program_runs_every_copy(void **state)
{
	struct asm_program program = { 0 };
	struct asm_memory memory;
	uint64_t stored;

	(void)state;
	assert_int_equal(asm_memory_map(&memory), 0);
	assert_int_equal(asm_program_build(&program, &init, &count, 700), 0);
	assert_int_equal(asm_program_run(&program, &memory, 3), 0);
	memcpy(&stored, memory.scratch, sizeof(stored));
	assert_int_equal(stored, 1000 + 700 * 3);

	assert_int_equal(asm_program_build(&program, NULL, &lower_stack, 2), 0);
	assert_int_equal(asm_program_run(&program, &memory, 1), -32);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(minima_ignore_noise),
		cmocka_unit_test(a_negative_difference_is_not_huge),
		cmocka_unit_test(syntax_is_told_from_the_text),
		cmocka_unit_test(other_dialects_are_refused),
		cmocka_unit_test(plain_text_is_accepted),
		cmocka_unit_test(templates_expand),
		cmocka_unit_test(a_program_runs_every_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
