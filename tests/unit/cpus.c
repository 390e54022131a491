// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <unistd.h>

#include "../fuzz/properties.h"
#include "lib/macros.h"

static void lists_come_out_sorted_and_merged(void **state)
{
	static const char *const cases[][2] = {
		{ "0", "0" },		{ "0,2-5", "0,2-5" },	{ " 3 , 1 - 2\n", "1-3" },
		{ "5,5,4-6", "4-6" },	{ "0-7:2", "0,2,4,6" }, { "010", "10" },
		{ "0-8191", "0-8191" }, { "1-9:99999", "1" },
	};
	struct upmu_cpus cpus;
	char text[32];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(upmu_cpus_parse(&cpus, cases[i][0]), 0);
		assert_string_equal(upmu_cpus_format(&cpus, text, sizeof(text)), cases[i][1]);
	}
}

static void bad_lists_are_refused_with_their_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "", "not a list" },	   { "1,", "not a list" },  { ",1", "not a list" },
		{ "-1", "not a list" },	   { "1-", "not a list" },  { "1 2", "not a list" },
		{ "0x1", "not a list" },   { "1:2", "not a list" }, { "0-3:0", "not a list" },
		{ "5-2", "write 2-5" },	   { "8192", "above" },	    { "0-4294967296", "above" },
		{ "4294967297", "above" },
	};
	struct upmu_cpus cpus;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(upmu_cpus_parse(&cpus, cases[i][0]), -EINVAL);
		assert_non_null(strstr(upmu_error(), cases[i][1]));
		assert_null(check_cpu_list(cases[i][0]));
	}
}

static void a_cut_list_says_so(void **state)
{
	struct upmu_cpus cpus;
	char text[10];

	(void)state;
	assert_int_equal(upmu_cpus_parse(&cpus, "10,12,140"), 0);
	assert_string_equal(upmu_cpus_format(&cpus, text, 10), "10,12,140");
	assert_string_equal(upmu_cpus_format(&cpus, text, 9), "10,12...");
	assert_string_equal(upmu_cpus_format(&cpus, text, 2), ".");
	assert_string_equal(upmu_cpus_format(&cpus, text, 1), "");
}

static int count_in_file(const char *content)
{
	char path[] = "/tmp/upmu-cpus-XXXXXX";
	struct upmu_cpus cpus = { { 0xff } };
	int fd = mkstemp(path), err;

	assert_int_equal(write(fd, content, strlen(content)), strlen(content));
	close(fd);
	err = upmu_cpus_read(&cpus, path);
	unlink(path);
	return err ? err : upmu_cpus_count(&cpus);
}

static void files_may_be_empty(void **state)
{
	struct upmu_cpus cpus;

	(void)state;
	assert_int_equal(count_in_file("0-2,7\n"), 4);
	assert_int_equal(count_in_file(""), 0);
	assert_int_equal(count_in_file("\n"), 0);
	assert_int_equal(count_in_file("  (null)\n"), 0);
	assert_int_equal(count_in_file("junk\n"), -EINVAL);
	assert_int_equal(upmu_cpus_read(&cpus, "/nonexistent"), -ENOENT);
	assert_int_equal(upmu_cpus_read(&cpus, "/"), -EISDIR);
}

static void random_ranges_match_a_plain_array(void **state)
{
	unsigned int seed = 1;

	(void)state;
	for (int round = 0; round < 300; round++) {
		bool expected[UPMU_MAX_CPUS] = { false };
		struct upmu_cpus cpus;
		char text[256];
		int used = 0;

		for (int ranges = 1 + rand_r(&seed) % 8; ranges; ranges--) {
			int first = rand_r(&seed) % (UPMU_MAX_CPUS - 40);
			int last = first + rand_r(&seed) % 40;

			used += sprintf(text + used, "%s%d-%d", used ? "," : "", first, last);
			memset(expected + first, true, last - first + 1);
		}
		assert_int_equal(upmu_cpus_parse(&cpus, text), 0);
		for (unsigned int cpu = 0; cpu < UPMU_MAX_CPUS; cpu++)
			assert_true(upmu_cpus_has(&cpus, cpu) == expected[cpu]);
	}
}

static void random_text_keeps_the_properties(void **state)
{
	static const char alphabet[] = "0112389,,--: \nx";
	unsigned int seed = 2;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		char text[12] = "";

		for (int i = rand_r(&seed) % 11; i >= 0; i--)
			text[i] = alphabet[rand_r(&seed) % (sizeof(alphabet) - 1)];
		if (check_cpu_list(text))
			fail_msg("'%s': %s", text, check_cpu_list(text));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_come_out_sorted_and_merged),
		cmocka_unit_test(bad_lists_are_refused_with_their_cause),
		cmocka_unit_test(a_cut_list_says_so),
		cmocka_unit_test(files_may_be_empty),
		cmocka_unit_test(random_ranges_match_a_plain_array),
		cmocka_unit_test(random_text_keeps_the_properties),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
