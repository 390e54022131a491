// SPDX-License-Identifier: MIT
/* The profile reader, on a real file with each word changed in turn and its checksum made good. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../fuzz/profile.h"
#include "lib/macros.h"

static uint32_t words[8192];
static size_t size;

static int load(void **state)
{
	FILE *file = fopen("tests/cli/profile/version-1.profile", "rb");

	(void)state;
	if (!file)
		return -1;
	size = fread(words, 1, sizeof(words), file);
	fclose(file);
	return 0;
}

static bool accepted(size_t length, size_t choice)
{
	int err;
	const char *broken = check_profile((const uint8_t *)words, length, choice, &err);

	if (broken)
		fail_msg("request %zu: %s", choice % PROFILE_REQUESTS, broken);
	return !err;
}

static void the_file_itself_reads_in_every_form(void **state)
{
	(void)state;
	for (size_t i = 0; i < PROFILE_REQUESTS; i++)
		assert_true(accepted(size, i));
}

static void any_word_may_be_wrong(void **state)
{
	size_t tried = 0, passed = 0;

	(void)state;
	/* Later nodes are like the first ones, and the names come last. */
	for (size_t i = 0; i < size / 4; i = i == 800 ? size / 4 - 150 : i + 1) {
		uint32_t right = words[i];
		const uint32_t wrong[] = { right ? 0 : 0x3c1b3c1b, right + 64, ~right };

		for (size_t w = 0; w < ARRAY_SIZE(wrong); w++) {
			words[i] = wrong[w];
			passed += accepted(size, tried++);
		}
		words[i] = right;
	}
	assert_in_range(passed, tried / 2, tried - 50);
}

static void it_may_end_anywhere(void **state)
{
	size_t refused = 0;

	(void)state;
	for (size_t length = 0; length < size; length += PROF_ALIGN)
		refused += !accepted(length, length / PROF_ALIGN);
	assert_true(refused > size / PROF_ALIGN * 9 / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_file_itself_reads_in_every_form),
		cmocka_unit_test(any_word_may_be_wrong),
		cmocka_unit_test(it_may_end_anywhere),
	};

	return cmocka_run_group_tests(tests, load, NULL);
}
