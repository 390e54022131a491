// SPDX-License-Identifier: MIT
#include "util/text.h"
#include "cli.h"
#include "request.h"

static int print_json(bool released, uint32_t undone)
{
	json_t *restored = json_array();

	for (const struct state_change *change = state_changes; change->flag; change++) {
		if (undone & change->flag)
			upmu_json_append(restored, json_string(change->key));
	}
	return cli_print_json(
		json_pack("{si sb so}", "version", 1, "released", released, "restored", restored));
}

static int disable(const struct request *request)
{
	struct upmu_info before, after;
	uint32_t undone;
	int err = upmu_control_info(&before);

	if (!err)
		err = upmu_control_disable(request->force, &after);
	if (err)
		return cli_library_failed();

	undone = before.changes & ~after.changes;
	if (request->json)
		return print_json(before.mode == UPMU_MODE_MACHINE, undone);
	if (before.mode == UPMU_MODE_MACHINE)
		puts("Released the counters");
	else if (after.mode == UPMU_MODE_LEASES)
		puts("Nothing was enabled; the leases in 'upmu status' end with their programs");
	else
		puts("Nothing was enabled");
	for (const struct state_change *change = state_changes; change->flag; change++) {
		if (undone & change->flag)
			printf("Restored: %s\n", change->undone);
	}
	return CLI_OK;
}

static int run(int argc, char **argv)
{
	return request_run(argc, argv, TAKES_FORCE, disable);
}

const struct cli_command cli_disable = {
	.name = "disable",
	.summary = "undo 'upmu enable'",
	.help = "Usage: upmu disable [--force] [--json]\n\n"
		"Give the counters back to perf, close access, and restore every setting that\n"
		"'upmu enable' changed. Needs root. Refused while programs read through libupmu.\n\n"
		"      --force         go on in spite of readers: their samples are flagged for\n"
		"                      100 ms, and after that a read may crash them\n"
		"      --json          print the result as JSON\n" HELP_HELP,
	.run = run,
};
