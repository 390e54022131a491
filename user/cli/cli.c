// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <upmu.h>

#include "util/alloc.h"
#include "util/text.h"
#include "cli.h"

const struct cli_command *cli_current;

/* The sentence may quote the user's text, or a file's. */
static __attribute__((format(printf, 1, 0))) void complain(const char *format, va_list args)
{
	char *text = upmu_xvasprintf(format, args);

	fputs("upmu: ", stderr);
	upmu_put_terminal(stderr, text);
	free(text);
}

int cli_fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain(format, args);
	fputc('\n', stderr);
	va_end(args);
	return CLI_FAILED;
}

int cli_library_failed(void)
{
	return cli_fail("%s", upmu_error());
}

int cli_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain(format, args);
	if (cli_current)
		fprintf(stderr, "; see 'upmu %s --help'\n", cli_current->name);
	else
		fputs("; see 'upmu --help'\n", stderr);
	va_end(args);
	return CLI_USAGE;
}

int cli_parse(const struct upmu_option *options, int argc, char **argv,
	      enum upmu_options_order order)
{
	int err = upmu_options_parse(options, argc, argv, order);

	if (err == OPTIONS_HELP) {
		fputs(cli_current->help, stdout);
		return CLI_OK;
	}
	return err ? cli_usage("%s", upmu_error()) : CLI_GO_ON;
}

void cli_progress(const char *text)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r\033[K%s", text);
}

int cli_print_json(json_t *root)
{
	if (!root)
		return cli_fail("out of memory while writing JSON; free some and try again");
	json_dumpf(root, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(root);
	return CLI_OK;
}
