// SPDX-License-Identifier: MIT
/* The hash map, the file reader and writer, the option parser and the table printer. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>
#include <upmu.h>

#include "util/format.h"
#include "util/infile.h"
#include "util/map.h"
#include "util/options.h"
#include "util/outfile.h"
#include "util/table.h"

static void a_map_keeps_keys_of_any_length(void **state)
{
	struct upmu_map map = { 0 };

	(void)state;
	assert_int_equal(upmu_map_get(&map, "", 0), UPMU_MAP_NONE);
	for (uint32_t i = 0; i < 5000; i++) {
		uint32_t *value = upmu_map_at_text(&map, upmu_word("%0*u", i % 20, i).text);

		assert_int_equal(*value, UPMU_MAP_NONE);
		*value = i;
		*upmu_map_at_number(&map, (uint64_t)i << 32) = i + 1;
	}
	for (uint32_t i = 0; i < 5000; i++) {
		assert_int_equal(*upmu_map_at_text(&map, upmu_word("%0*u", i % 20, i).text), i);
		assert_int_equal(*upmu_map_at_number(&map, (uint64_t)i << 32), i + 1);
	}
	assert_int_equal(map.count, 10000);
	assert_int_equal(upmu_map_get(&map, "1", 2), UPMU_MAP_NONE);
	upmu_map_free(&map);
}

static int put_text(FILE *out, const void *text)
{
	return fputs(text, out) < 0 ? -EIO : 0;
}

static void assert_written_with_mode(const char *path, mode_t mode)
{
	struct stat status;

	assert_int_equal(upmu_outfile_write(path, put_text, "four"), 0);
	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_mode & 0777, mode);
}

static void files_keep_their_mode_and_are_read_up_to_a_limit(void **state)
{
	char folder[] = "/tmp/upmu-util-XXXXXX";
	struct upmu_word path = upmu_word("%s/out", mkdtemp(folder));
	struct upmu_word leftover = upmu_word("%s.%d.tmp", path.text, getpid());
	struct upmu_infile file;

	(void)state;
	umask(027);
	assert_int_equal(mkdir(leftover.text, 0700), 0);
	assert_written_with_mode(path.text, 0640);
	assert_int_equal(chmod(path.text, 0604), 0);
	assert_written_with_mode(path.text, 0604);
	assert_int_equal(umask(022), 027);

	assert_int_equal(upmu_infile_read(&file, path.text, 4, "mend it"), 0);
	assert_string_equal(file.data, "four");
	free(file.data);
	assert_int_equal(upmu_infile_read(&file, path.text, 3, "mend it"), -EFBIG);
	assert_int_equal(upmu_infile_read(&file, "/dev/zero", 100000, "mend it"), -EFBIG);
	assert_null(file.data);
	assert_string_equal(upmu_error(), "cannot read /dev/zero (File too large); mend it");
	assert_int_equal(unlink(path.text) | rmdir(leftover.text) | rmdir(folder), 0);
}

static int parse_line(const struct upmu_option *options, const char *line)
{
	static struct upmu_word words;
	char *argv[16] = { 0 }, *rest;
	int argc = 0;

	words = upmu_word("name %s", line);
	for (char *w = strtok_r(words.text, " ", &rest); w; w = strtok_r(NULL, " ", &rest))
		argv[argc++] = w;
	return upmu_options_parse(options, argc, argv, OPTIONS_FIRST);
}

static void options_are_stored_or_refused(void **state)
{
	static const char *const refusals[][2] = {
		{ "-e a --events b", "-e is given twice; put it all in one" },
		{ "-n 10", "--count takes a whole number from 1 to 9, not '10'" },
		{ "--count", "--count needs a value" },
		{ "-qx", "there is no option -x" },
		{ "--force", "there is no option --force" },
	};
	const char *events = NULL, *json = NULL;
	uint64_t count = 0;
	bool quiet = false;
	const struct upmu_option options[] = {
		OPT_FLAG(0, "--force", &quiet, .absent = true),
		OPT_FLAG('q', "--quiet", &quiet),
		OPT_TEXT('e', "--events", &events, .once = true),
		OPT_WHOLE('n', "--count", &count, 1, 9),
		OPT_OUTPUT(0, "--json", &json),
		OPT_END,
	};

	(void)state;
	assert_int_equal(parse_line(options, "--json -qn7 --ev=a operand --other"), 0);
	assert_true(quiet && count == 7 && optind == 4);
	assert_string_equal(events, "a");
	assert_string_equal(json, "-");
	assert_int_equal(parse_line(options, "--json file -h --other"), OPTIONS_HELP);
	assert_string_equal(json, "file");
	for (size_t i = 0; i < sizeof(refusals) / sizeof(*refusals); i++) {
		assert_int_equal(parse_line(options, refusals[i][0]), -EINVAL);
		assert_string_equal(upmu_error(), refusals[i][1]);
	}
}

static void a_table_keeps_its_widths_and_fits_a_line(void **state)
{
	struct upmu_table table = { .left = true, .plain = true, .widest = 6, .line = 24 };
	char text[128] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	(void)state;
	upmu_table_row(&table, "four");
	upmu_table_clear(&table);
	upmu_table_row(&table, "a");
	upmu_table_add(&table, "a description that goes on");
	upmu_table_row(&table, "too wide");
	upmu_table_add(&table, "b");
	upmu_table_print(out, &table);
	upmu_table_free(&table);
	fclose(out);
	assert_string_equal(text, "a     a description t...\ntoo wide  b\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_keeps_keys_of_any_length),
		cmocka_unit_test(files_keep_their_mode_and_are_read_up_to_a_limit),
		cmocka_unit_test(options_are_stored_or_refused),
		cmocka_unit_test(a_table_keeps_its_widths_and_fits_a_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
