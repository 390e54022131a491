// SPDX-License-Identifier: MIT
#include <time.h>

#include "cli.h"
#include "lib/netlink/netlink.h"
#include "request.h"

static void print_change(const struct state *state, const json_t *now, bool json, bool first)
{
	time_t seconds = time(NULL);
	struct tm local;
	char clock[16];

	if (json) {
		json_dumpf(now, stdout, JSON_COMPACT);
		putchar('\n');
		return;
	}
	strftime(clock, sizeof(clock), "%T", localtime_r(&seconds, &local));
	printf("%sAt %s\n", first ? "" : "\n", clock);
	state_print(stdout, state);
}

/* One change is announced once for each core, so most announcements bring nothing new. */
static int show_if_changed(const struct request *request, json_t **last)
{
	struct state state;
	json_t *now;
	int status = request_read_state(&state, request->control.cpus);

	if (status != CLI_OK)
		return status;
	now = state_json(&state);
	if (!json_equal(now, *last))
		print_change(&state, now, request->json, !*last);
	json_decref(*last);
	*last = now;
	state_free(&state);
	return fflush(stdout) ? CLI_FAILED : status;
}

static int watch(const struct request *request)
{
	struct upmu_netlink link;
	json_t *last = NULL;
	int status = CLI_OK;
	int err = upmu_netlink_open(&link);

	if (err)
		return cli_library_failed();
	/* Subscribe before the first look, so that no change falls between the two. */
	err = upmu_netlink_subscribe(&link);
	while (!err && (status = show_if_changed(request, &last)) == CLI_OK)
		err = upmu_netlink_wait(&link);
	json_decref(last);
	upmu_netlink_close(&link);
	return err ? cli_library_failed() : status;
}

static int status(const struct request *request)
{
	state_audit(request->control.cpus);
	if (request->watch)
		return watch(request);
	return request_show_state(request->control.cpus, request->json);
}

static int run(int argc, char **argv)
{
	return request_run(argc, argv, TAKES_CPUS | TAKES_WATCH, status);
}

const struct cli_command cli_status = {
	.name = "status",
	.summary = "show what each core counts, and for whom",
	.help = "Usage: upmu status [-C CPUS] [--watch] [--json]\n\n"
		"Show each core's type, events, hardware indexes, usable widths and holder, and\n"
		"why a dead core is dead. Run as root, it first has the module check the registers\n"
		"of each held core, but those of an isolated core only if -C names it.\n\n"
		"  -C, --cpus LIST     only these CPUs, such as 0,2-5\n"
		"      --watch         go on, and print again at each change\n"
		"      --json          print JSON; with --watch, one line for each change\n" HELP_HELP,
	.run = run,
};
