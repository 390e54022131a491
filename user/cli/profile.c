// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <stdlib.h>

#include "cli.h"
#include "profile/record/record.h"
#include "profile/report/report.h"

#define DEFAULT_SIZE 512
#define LARGEST_SIZE 3072 /* offsets have 32 bits, and the names come after */

enum {
	OPTION_ONLY = 256,
	OPTION_SKIP,
	OPTION_LIST,
	OPTION_JSON,
	OPTION_CLOCK_ONLY,
	OPTION_STOP_WATCHDOG,
	OPTION_MAX_SIZE,
};

static const struct option options[] = {
	{ "events", required_argument, NULL, 'e' },
	{ "output", required_argument, NULL, 'o' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "only", required_argument, NULL, OPTION_ONLY },
	{ "skip", required_argument, NULL, OPTION_SKIP },
	{ "list", no_argument, NULL, OPTION_LIST },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "clock-only", no_argument, NULL, OPTION_CLOCK_ONLY },
	{ "stop-watchdog", no_argument, NULL, OPTION_STOP_WATCHDOG },
	{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static int take_option(struct record_request *request, bool *list, int option, char **argv)
{
	struct choice *choice = &request->choice;

	switch (option) {
	case 'e':
		if (request->events)
			return cli_usage("give -e once, with commas between the events");
		request->events = optarg;
		break;
	case 'o':
		request->output = optarg;
		break;
	case 'q':
		request->quiet = true;
		break;
	case OPTION_ONLY:
		choice->only[choice->nr_only++] = optarg;
		break;
	case OPTION_SKIP:
		choice->skip[choice->nr_skip++] = optarg;
		break;
	case OPTION_LIST:
		*list = true;
		break;
	case OPTION_JSON:
		request->json = true;
		break;
	case OPTION_CLOCK_ONLY:
		request->clock_only = true;
		break;
	case OPTION_STOP_WATCHDOG:
		request->stop_watchdog = true;
		break;
	case OPTION_MAX_SIZE:
		return cli_take_count("--max-size", LARGEST_SIZE, &request->max_size) ?: CLI_GO_ON;
	default:
		return cli_other_option(option, argv);
	}
	return CLI_GO_ON;
}

/* Returns CLI_GO_ON or an exit status. */
static int parse(struct record_request *request, bool *list, int argc, char **argv)
{
	int option;

	while ((option = getopt_long(argc, argv, "+:e:o:qh", options, NULL)) != -1) {
		int status = take_option(request, list, option, argv);

		if (status != CLI_GO_ON)
			return status;
	}
	if (optind == argc)
		return cli_usage("a command to profile is missing");
	if (*list && optind + 1 < argc)
		return cli_usage("--list takes one program, after all options");
	if (request->events && request->clock_only)
		return cli_usage("choose one of -e and --clock-only");
	if (request->json && !*list)
		return cli_usage("--json goes with --list; 'upmu report --json' shows a profile");
	request->command = argv + optind;
	return CLI_GO_ON;
}

static int run(int argc, char **argv)
{
	struct record_request request = {
		.choice = { upmu_xcalloc(argc, sizeof(char *)), upmu_xcalloc(argc, sizeof(char *)),
			    0, 0 },
		.output = PROFILE_DEFAULT_PATH,
		.max_size = DEFAULT_SIZE,
	};
	bool list = false;
	int status = parse(&request, &list, argc, argv);

	if (status == CLI_GO_ON)
		status = list ? list_functions(&request) : record_command(&request);
	free(request.choice.only);
	free(request.choice.skip);
	return status;
}

/* clang-format off */
const struct cli_command cli_profile = {
	.name = "profile",
	.summary = "record calls, time and counters for each function of a program",
	.help = "Usage: upmu profile [-e EVENTS] [--only GLOB] [--skip GLOB] [-o FILE] [OPTION]...\n"
		"                    -- COMMAND [ARGUMENT]...\n"
		"       upmu profile --list [--only GLOB] [--skip GLOB] [--json] PROGRAM\n\n"
		"Run COMMAND, record every call of the code in it that was compiled with\n"
		"-finstrument-functions, and print the top of the report to standard error.\n"
		"The exit status is COMMAND's. A GLOB matches a function or a zone, or if it has a\n"
		"dot or a slash, a source file. A function left out counts as part of its caller.\n\n"
		"  -e, --events LIST   count these too (default: cycles,instructions, where they\n"
		"                      can be read without a system call)\n"
		"      --clock-only    count nothing but time, which costs least\n"
		"      --only GLOB     record only what matches; may be repeated\n"
		"      --skip GLOB     leave out what matches; may be repeated\n"
		"      --list          show the functions of a program or library, and run nothing\n"
		"      --json          show that list as JSON\n"
		"  -o, --output FILE   where the profile goes (default: " PROFILE_DEFAULT_PATH ")\n"
		"      --max-size MIB  the most that it may grow to (default: 512)\n"
		"      --stop-watchdog stop the NMI watchdog meanwhile, if it is in the way\n"
		"  -q, --quiet         print no report\n"
		"  -h, --help          show this help\n",
	.run = run,
};
/* clang-format on */
