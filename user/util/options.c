// SPDX-License-Identifier: MIT
#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "alloc.h"
#include "lib/error.h"
#include "options.h"
#include "parse.h"

#define MOST_OPTIONS 48

/* A table in getopt_long()'s terms. */
struct getopt_tables {
	struct option names[MOST_OPTIONS + 2];
	char letters[2 * MOST_OPTIONS + 4];
};

int upmu_option_flag(const struct upmu_option *option, const char *text)
{
	(void)text;
	*(bool *)option->value = true;
	return 0;
}

int upmu_option_text(const struct upmu_option *option, const char *text)
{
	*(const char **)option->value = text;
	return 0;
}

int upmu_option_list(const struct upmu_option *option, const char *text)
{
	struct upmu_option_list *list = option->value;

	*APPEND(list->text, list->count) = text;
	return 0;
}

int upmu_option_whole(const struct upmu_option *option, const char *text)
{
	return upmu_parse_whole(option->name, text, option->least, option->most, option->value);
}

int upmu_option_percent(const struct upmu_option *option, const char *text)
{
	return upmu_parse_percent(option->name, text, option->value);
}

/* What getopt_long() returns for an option. */
static int option_code(const struct upmu_option *options, int i)
{
	return options[i].letter ? options[i].letter : UCHAR_MAX + 1 + i;
}

static void fill_tables(struct getopt_tables *tables, const struct upmu_option *options,
			enum upmu_options_order order)
{
	char *letter = stpcpy(tables->letters, order == OPTIONS_FIRST ? "+:h" : ":h");
	struct option *name = tables->names;

	*name++ = (struct option){ "help", no_argument, NULL, 'h' };
	for (int i = 0; options[i].name; i++) {
		assert(i < MOST_OPTIONS);
		if (options[i].absent)
			continue;
		*name++ = (struct option){ options[i].name + strlen("--"), options[i].has_arg, NULL,
					   option_code(options, i) };
		if (options[i].letter)
			*letter++ = options[i].letter;
		if (options[i].letter && options[i].has_arg)
			*letter++ = ':';
	}
}

static int refuse_word(int code, const char *word)
{
	if (code == ':')
		return upmu_fail(EINVAL, "%s needs a value", word);
	if (optopt && strncmp(word, "--", 2) != 0)
		return upmu_fail(EINVAL, "there is no option -%c", optopt);
	return upmu_fail(EINVAL, "there is no option %s", word);
}

static int refuse_second_use(const struct upmu_option *option)
{
	const char letter[] = { '-', option->letter, '\0' };

	return upmu_fail(EINVAL, "%s is given twice; put it all in one",
			 option->letter ? letter : option->name);
}

static const char *option_text(const struct upmu_option *option, int argc, char **argv)
{
	if (optarg || option->has_arg != optional_argument)
		return optarg;
	if (optind < argc && (argv[optind][0] != '-' || !argv[optind][1]))
		return argv[optind++];
	return "-";
}

int upmu_options_parse(const struct upmu_option *options, int argc, char **argv,
		       enum upmu_options_order order)
{
	struct getopt_tables tables = { 0 };
	bool used[MOST_OPTIONS] = { 0 };
	int code, err = 0;

	fill_tables(&tables, options, order);
	optind = 0;
	while (!err && (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) >= 0) {
		int i = 0;

		if (code == 'h')
			return OPTIONS_HELP;
		if (code == ':' || code == '?')
			return refuse_word(code, argv[optind - 1]);
		while (options[i].absent || option_code(options, i) != code)
			i++;
		if (options[i].once && used[i])
			return refuse_second_use(&options[i]);
		used[i] = true;
		err = options[i].take(&options[i], option_text(&options[i], argc, argv));
	}
	return err;
}
