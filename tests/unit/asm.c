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
	assert_int_equal(asm_guess_syntax("#\ninc %rax"), ASM_SYNTAX_ATT);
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
static const struct asm_code init = { 5, { 0xb9, 0xe8, 0x03, 0, 0 } };
static const struct asm_code count = { 6, { 0x48, 0xff, 0xc1, 0x48, 0x89, 0x0f } };
static const struct asm_code lower_stack = { 4, { 0x48, 0x83, 0xec, 0x10 } };
#else
static const struct asm_code init = { 4, { 0x11, 0x7d, 0x80, 0xd2 } };
static const struct asm_code count = { 8, { 0x31, 0x06, 0, 0x91, 0x11, 0, 0, 0xf9 } };
static const struct asm_code lower_stack = { 4, { 0xff, 0x43, 0, 0xd1 } };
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
		cmocka_unit_test(templates_expand),
		cmocka_unit_test(a_program_runs_every_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
