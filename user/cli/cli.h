/* SPDX-License-Identifier: MIT */
/* What the tool's subcommands share. */
#ifndef UPMU_CLI_CLI_H
#define UPMU_CLI_CLI_H

#include <jansson.h>
#include <stdint.h>

#include "util/options.h"

enum {
	CLI_GO_ON = -1, /* not an exit status */
	CLI_OK,
	CLI_FAILED,
	CLI_USAGE,
	CLI_REGRESSION
};

struct cli_command {
	const char *name;
	const char *summary;
	const char *help; /* all that --help prints */
	int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
};

extern const struct cli_command *cli_current;

/* Each prints "upmu: SENTENCE" to standard error, and returns its exit status. */
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
int cli_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* cli_fail() with upmu_error(). */
int cli_library_failed(void);

/* upmu_options_parse(). Returns CLI_GO_ON, or an exit status after the help or a complaint. */
int cli_parse(const struct upmu_option *options, int argc, char **argv,
	      enum upmu_options_order order);

/* Replaces the last line of a terminal on standard error; "" clears it. */
void cli_progress(const char *text);
/* Prints and frees root, which may be NULL after a failed allocation. Returns the exit status. */
int cli_print_json(json_t *root);

#endif
