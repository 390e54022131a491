// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <upmu.h>

#include "cli.h"

#define COMMAND(name) extern const struct cli_command cli_##name;
#include "commands.def"
#undef COMMAND

static const struct cli_command *const commands[] = {
#define COMMAND(name) &cli_##name,
#include "commands.def"
#undef COMMAND
	NULL
};

static int print_help(void)
{
	puts("Usage: upmu COMMAND [OPTION]...\n\n"
	     "Read the CPU's performance counters with one instruction, and measure code with them.\n");
	for (const struct cli_command *const *command = commands; *command; command++)
		printf("  %-9s %s\n", (*command)->name, (*command)->summary);
	puts("\n'upmu COMMAND --help' describes one command, and 'upmu --version' the release.");
	return CLI_OK;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 1)
		return cli_usage("a command is missing");
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help"))
		return print_help();
	if (!strcmp(argv[0], "--version")) {
		printf("upmu %s\n", upmu_version());
		return CLI_OK;
	}
	for (const struct cli_command *const *command = commands; *command; command++) {
		if (!strcmp(argv[0], (*command)->name)) {
			cli_current = *command;
			return cli_current->run(argc, argv);
		}
	}
	return cli_usage("there is no command '%s'", argv[0]);
}

/* So that no file gets a closed standard descriptor's number. Using one still fails. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
	}
}

int main(int argc, char **argv)
{
	int status;

	reserve_standard_descriptors();
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		return cli_fail("cannot write the result (%s); check where standard output goes",
				strerror(errno));
	return status;
}
