/* SPDX-License-Identifier: MIT */
/* The options of the commands that control the module, and the result that they share. */
#ifndef UPMU_CLI_REQUEST_H
#define UPMU_CLI_REQUEST_H

#include "state.h"

#define HELP_EVENTS                                                                  \
	"  -e, --events LIST   hardware events (default: cycles,instructions, and\n" \
	"                      ref-cycles on Intel); user mode only, unless :k or :uk\n"
#define HELP_WATCHDOG "      --stop-watchdog stop the NMI watchdog while the counters are held\n"
#define HELP_HELP "  -h, --help          print this help\n"

/* What a command takes, beside --json and --help. */
enum {
	TAKES_EVENTS = 1 << 0, /* and --stop-watchdog */
	TAKES_CPUS = 1 << 1,
	TAKES_FORCE = 1 << 2,
	TAKES_WATCH = 1 << 3,
	TAKES_COMMAND = 1 << 4, /* and --user */
};

struct request {
	struct upmu_request control; /* points to the next two, where they were given */
	struct upmu_events events;
	struct upmu_cpus cpus;
	const char *user;
	char **command;
	bool json, force, watch;
};

/* Parses the command line, and returns act's exit status unless that has ended the command. */
int request_run(int argc, char **argv, unsigned int takes, int (*act)(const struct request *));
/* state_read(), and a failure where there is no PMU. Returns an exit status. */
int request_read_state(struct state *state, const struct upmu_cpus *cpus);
/* Prints the state of cpus, or of all if that is NULL. Returns an exit status. */
int request_show_state(const struct upmu_cpus *cpus, bool json);

#endif
