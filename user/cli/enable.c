// SPDX-License-Identifier: MIT
#include "cli.h"
#include "request.h"

static int enable(const struct request *request)
{
	if (upmu_control_enable(&request->control, -1) < 0)
		return cli_library_failed();
	return request_show_state(NULL, request->json);
}

static int run(int argc, char **argv)
{
	return request_run(argc, argv, TAKES_EVENTS | TAKES_CPUS, enable);
}

/* clang-format off */
const struct cli_command cli_enable = {
	.name = "enable",
	.summary = "program the counters and let every process read them",
	.help = "Usage: upmu enable [-e EVENTS] [-C CPUS] [--stop-watchdog] [--json]\n\n"
		"Program the counters, let every process read them, and print their indexes and\n"
		"each machine-wide change. Needs root. It does all of this or nothing. Run it\n"
		"again with other CPUs to add them, with the same events or with others.\n\n"
		HELP_EVENTS
		"  -C, --cpus LIST     count only on these CPUs, such as 0,2-5 (default: all)\n"
		HELP_WATCHDOG
		"      --json          print the result as JSON\n"
		HELP_HELP,
	.run = run,
};
/* clang-format on */
