// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include <upmu.h>

#include "lib/error.h"
#include "lib/event.h"
#include "util/launch.h"
#include "util/text.h"
#include "profile/record/record.h"
#include "profile/report/list.h"
#include "profile/report/report.h"
#include "profile/symbols/load.h"
#include "cli.h"

#define DEFAULT_SIZE 512
#define TOP_ROWS 15

static int take_events(const struct upmu_option *option, const char *text)
{
	if (*(const char **)option->value)
		return upmu_fail(EINVAL, "give -e once, with commas between the events");
	return upmu_option_text(option, text);
}

/* Even a quiet run says why its profile is empty. */
static void show_top(const char *path, bool quiet)
{
	struct report_request top = { .style = { .unit = AUTO_UNIT, .top = TOP_ROWS },
				      .stream = stderr };
	struct profile profile = { 0 };

	if (quiet ? profile_load(&profile, path) : report_files(&top, &path, 1)) {
		cli_library_failed();
	} else if (!quiet) {
		fputs("\nSaved as ", stderr);
		upmu_put_terminal(stderr, path);
		fputs("; 'upmu report' has the rest and other views.\n", stderr);
	}
	profile_free(&profile);
}

static int record_and_show(const struct record_request *request, bool quiet)
{
	int ending = 0, status = CLI_OK;
	struct upmu_events events;

	if (request->events && upmu_events_parse(&events, request->events) < 0)
		return cli_usage("%s", upmu_error());
	if (record_command(request, &ending))
		status = cli_library_failed();
	else
		show_top(request->output, quiet);
	return upmu_launch_status(ending) ?: status;
}

static int check_and_run(const struct record_request *request, bool list, bool json, bool quiet)
{
	if (!request->command[0])
		return cli_usage("a command to profile is missing");
	if (list && request->command[1])
		return cli_usage("--list takes one program, after all options");
	if (request->events && request->clock_only)
		return cli_usage("choose one of -e and --clock-only");
	if (json && !list)
		return cli_usage("--json goes with --list; 'upmu report --json' shows a profile");
	if (!list)
		return record_and_show(request, quiet);
	return list_functions(request->command[0], &request->filter, json) ? cli_library_failed() :
									     CLI_OK;
}

static int run_profile(int argc, char **argv)
{
	struct record_request request = { .output = PROFILE_DEFAULT_PATH,
					  .max_size = DEFAULT_SIZE,
					  .warn = cli_fail };
	bool list = false, json = false, quiet = false;
	const struct upmu_option options[] = {
		OPT_CALL('e', "--events", &request.events, take_events),
		OPT_TEXT('o', "--output", &request.output),
		OPT_FLAG('q', "--quiet", &quiet),
		OPT_LIST(0, "--only", &request.filter.only),
		OPT_LIST(0, "--skip", &request.filter.skip),
		OPT_FLAG(0, "--list", &list),
		OPT_FLAG(0, "--json", &json),
		OPT_FLAG(0, "--clock-only", &request.clock_only),
		OPT_FLAG(0, "--stop-watchdog", &request.stop_watchdog),
		OPT_WHOLE(0, "--max-size", &request.max_size, 1, PROF_MAX_MIB),
		OPT_END,
	};
	int status = cli_parse(options, argc, argv, OPTIONS_FIRST);

	request.command = argv + optind;
	if (status == CLI_GO_ON)
		status = check_and_run(&request, list, json, quiet);
	free(request.filter.only.text);
	free(request.filter.skip.text);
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
	.run = run_profile,
};
/* clang-format on */
