// SPDX-License-Identifier: MIT
#include <getopt.h>

#include <upmu.h>

#include "cli.h"
#include "lib/macros.h"
#include "lib/sysfs.h"
#include "request.h"

enum {
	OPTION_JSON = 256,
	OPTION_STOP_WATCHDOG,
	OPTION_FORCE,
	OPTION_WATCH,
	OPTION_USER
};

static const struct {
	unsigned int needs;
	struct option option;
} known_options[] = {
	{ 0, { "help", no_argument, NULL, 'h' } },
	{ 0, { "json", no_argument, NULL, OPTION_JSON } },
	{ TAKES_EVENTS, { "events", required_argument, NULL, 'e' } },
	{ TAKES_EVENTS, { "stop-watchdog", no_argument, NULL, OPTION_STOP_WATCHDOG } },
	{ TAKES_CPUS, { "cpus", required_argument, NULL, 'C' } },
	{ TAKES_FORCE, { "force", no_argument, NULL, OPTION_FORCE } },
	{ TAKES_WATCH, { "watch", no_argument, NULL, OPTION_WATCH } },
	{ TAKES_COMMAND, { "user", required_argument, NULL, OPTION_USER } },
};

#define NR_OPTIONS ARRAY_SIZE(known_options)

/* The library's sentence has its own cure. */
static int bad_value(void)
{
	cli_library_failed();
	return CLI_USAGE;
}

static int take_events(struct request *request, const char *list)
{
	if (request->control.events)
		return cli_usage("-e is given twice; put it all in one");
	if (upmu_events_parse(&request->events, list) < 0)
		return bad_value();
	for (int i = 0; i < request->events.count; i++) {
		const struct upmu_event *event = &request->events.event[i];

		if (event->kind == UPMU_EVENT_HARDWARE)
			continue;
		cli_fail("'%s' is not a hardware event, so it has no counter to program; leave it "
			 "out, since upmu_open() counts it without the module",
			 event->name);
		return CLI_USAGE;
	}
	request->control.events = &request->events;
	return CLI_GO_ON;
}

static int check_online(const struct upmu_cpus *cpus)
{
	struct upmu_cpus present, online;
	char list[CPU_LIST_SIZE];

	/* Without sysfs, the module is the judge. */
	if (upmu_cpus_read(&present, UPMU_SYSFS_CPUS "/present") < 0 ||
	    upmu_cpus_read(&online, UPMU_SYSFS_CPUS "/online") < 0)
		return CLI_GO_ON;
	for (unsigned int cpu = 0; cpu < UPMU_MAX_CPUS; cpu++) {
		if (!upmu_cpus_has(cpus, cpu) || upmu_cpus_has(&online, cpu))
			continue;
		if (!upmu_cpus_has(&present, cpu))
			return cli_fail("there is no CPU %u; choose from %s", cpu,
					upmu_cpus_format(&online, list, sizeof(list)));
		return cli_fail("CPU %u is offline; leave it out, or run 'sudo chcpu -e %u'", cpu,
				cpu);
	}
	return CLI_GO_ON;
}

static int take_cpus(struct request *request, const char *list)
{
	if (request->control.cpus)
		return cli_usage("-C is given twice; put it all in one");
	if (upmu_cpus_parse(&request->cpus, list) < 0)
		return bad_value();
	request->control.cpus = &request->cpus;
	return check_online(&request->cpus);
}

static int take_option(struct request *request, int option, char **argv)
{
	switch (option) {
	case 'e':
		return take_events(request, optarg);
	case 'C':
		return take_cpus(request, optarg);
	case OPTION_JSON:
		request->json = true;
		return CLI_GO_ON;
	case OPTION_STOP_WATCHDOG:
		request->control.stop_watchdog = true;
		return CLI_GO_ON;
	case OPTION_FORCE:
		request->force = true;
		return CLI_GO_ON;
	case OPTION_WATCH:
		request->watch = true;
		return CLI_GO_ON;
	case OPTION_USER:
		request->user = optarg;
		return CLI_GO_ON;
	default:
		return cli_other_option(option, argv);
	}
}

int request_run(int argc, char **argv, unsigned int takes, int (*act)(const struct request *))
{
	struct option options[NR_OPTIONS + 1] = { 0 }, *next = options;
	struct request request = { 0 };
	char letters[16];
	int option;

	for (size_t i = 0; i < NR_OPTIONS; i++) {
		if (!(known_options[i].needs & ~takes))
			*next++ = known_options[i].option;
	}
	snprintf(letters, sizeof(letters), "+:h%s%s", takes & TAKES_EVENTS ? "e:" : "",
		 takes & TAKES_CPUS ? "C:" : "");
	while ((option = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		int status = take_option(&request, option, argv);

		if (status != CLI_GO_ON)
			return status;
	}
	request.command = argv + optind;
	if (takes & TAKES_COMMAND && optind == argc)
		return cli_usage("the command to run is missing");
	if (!(takes & TAKES_COMMAND) && optind < argc)
		return cli_usage("'%s' is not an option", argv[optind]);
	return act(&request);
}

int request_read_state(struct state *state, const struct upmu_cpus *cpus)
{
	if (state_read(state, cpus) < 0)
		return cli_library_failed();
	if (state->info.family == UPMU_FAMILY_NONE)
		return cli_fail("%s", state->info.reason);
	return CLI_OK;
}

int request_show_state(const struct upmu_cpus *cpus, bool json)
{
	struct state state;
	int status = request_read_state(&state, cpus);

	if (status != CLI_OK)
		return status;
	if (json)
		status = cli_print_json(state_json(&state));
	else
		state_print(stdout, &state);
	state_free(&state);
	return status;
}
