// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <unistd.h>

#include "util/text.h"
#include "cli.h"
#include "cli/doctor/diagnose.h"
#include "request.h"

static const char *const level_names[] = { "ok", "note", "problem" };
static const char *const level_colours[] = { "\033[32m", "\033[33m", "\033[31m" };

static void print_findings(const struct diagnosis *diagnosis)
{
	bool colour = isatty(STDOUT_FILENO) && !getenv("NO_COLOR");

	for (int i = 0; i < diagnosis->count; i++) {
		const struct finding *finding = &diagnosis->finding[i];

		printf("%s%-7s%s  %s: ", colour ? level_colours[finding->level] : "",
		       level_names[finding->level], colour ? "\033[0m" : "", finding->check);
		upmu_put_terminal(stdout, finding->text);
		if (*finding->cure) {
			fputs("\n         cure: ", stdout);
			upmu_put_terminal(stdout, finding->cure);
		}
		putchar('\n');
	}
}

static json_t *findings_json(const struct diagnosis *diagnosis)
{
	json_t *findings = json_array();

	for (int i = 0; i < diagnosis->count; i++) {
		const struct finding *finding = &diagnosis->finding[i];
		json_t *cure = *finding->cure ? upmu_json_text(finding->cure) : json_null();

		upmu_json_append(findings, json_pack("{ss ss so so}", "check", finding->check,
						     "level", level_names[finding->level], "text",
						     upmu_json_text(finding->text), "cure", cure));
	}
	return findings;
}

static int doctor(const struct request *request)
{
	static struct diagnosis diagnosis;
	struct facts facts;
	int problems = 0;

	facts_gather(&facts, request->control.cpus);
	diagnose(&diagnosis, &facts);
	facts_free(&facts);
	for (int i = 0; i < diagnosis.count; i++) {
		if (diagnosis.finding[i].level == LEVEL_PROBLEM)
			problems++;
	}
	if (!request->json)
		print_findings(&diagnosis);
	else if (cli_print_json(json_pack("{si si so}", "version", 1, "problems", problems,
					  "findings", findings_json(&diagnosis))))
		return CLI_FAILED;
	return problems ? CLI_FAILED : CLI_OK;
}

static int run(int argc, char **argv)
{
	return request_run(argc, argv, TAKES_CPUS, doctor);
}

const struct cli_command cli_doctor = {
	.name = "doctor",
	.summary = "say what works here, why not, and what cures it",
	.help = "Usage: upmu doctor [-C CPUS] [--json]\n\n"
		"Check the PMU, the module, perf and the clock, and count a known loop on each\n"
		"core through the source that a program would get now. It changes nothing. The\n"
		"exit status is 1 if it finds a problem.\n\n"
		"  -C, --cpus LIST     check these CPUs (default: all that are not isolated)\n"
		"      --json          print the findings as JSON\n" HELP_HELP,
	.run = run,
};
