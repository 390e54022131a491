// SPDX-License-Identifier: MIT
#include <upmu.h>

#include "cli.h"
#include "lib/sysfs.h"
#include "request.h"

/* The library's sentence has its own cure. */
static int bad_value(void)
{
	cli_library_failed();
	return CLI_USAGE;
}

static int take_events(struct request *request, const char *list)
{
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
	if (upmu_cpus_parse(&request->cpus, list) < 0)
		return bad_value();
	request->control.cpus = &request->cpus;
	return check_online(&request->cpus);
}

int request_run(int argc, char **argv, unsigned int takes, int (*act)(const struct request *))
{
	struct request request = { 0 };
	const char *events = NULL, *cpus = NULL;
	const struct upmu_option options[] = {
		OPT_FLAG(0, "--json", &request.json),
		OPT_TEXT('e', "--events", &events, .once = true, .absent = !(takes & TAKES_EVENTS)),
		OPT_FLAG(0, "--stop-watchdog", &request.control.stop_watchdog,
			 .absent = !(takes & TAKES_EVENTS)),
		OPT_TEXT('C', "--cpus", &cpus, .once = true, .absent = !(takes & TAKES_CPUS)),
		OPT_FLAG(0, "--force", &request.force, .absent = !(takes & TAKES_FORCE)),
		OPT_FLAG(0, "--watch", &request.watch, .absent = !(takes & TAKES_WATCH)),
		OPT_TEXT(0, "--user", &request.user, .absent = !(takes & TAKES_COMMAND)),
		OPT_END,
	};
	int status = cli_parse(options, argc, argv, OPTIONS_FIRST);

	if (status == CLI_GO_ON && events)
		status = take_events(&request, events);
	if (status == CLI_GO_ON && cpus)
		status = take_cpus(&request, cpus);
	if (status != CLI_GO_ON)
		return status;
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
