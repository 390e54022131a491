// SPDX-License-Identifier: MIT
#include <math.h>
#include <sched.h>
#include <stdlib.h>

#include "cli.h"
#include "cli/doctor/facts.h"
#include "lib/macros.h"
#include "request.h"
#include "selftest/selftest.h"
#include "util/alloc.h"
#include "util/cpuinfo.h"
#include "util/format.h"
#include "util/table.h"
#include "util/text.h"

static const char *const outcome_names[] = { "wrong", "skipped", "marked", "right" };
static const char *const peer_names[TRIAL_WAYS] = {
	[WAY_PERF_MMAP] = "perf's page", [WAY_PERF_READ] = "read(2)"
};

static json_t *describe_machine(void)
{
	const struct upmu_topology *topology = upmu_topology();
	json_t *types = json_array();
	struct upmu_info module;
	struct facts facts;

	facts_read_machine(&facts);
	for (int i = 0; i < topology->count; i++) {
		const struct upmu_core_type *type = &topology->type[i];
		struct upmu_cpuinfo info;

		upmu_cpuinfo_describe(&info, "", (int)upmu_cpus_first(&type->cpus));
		upmu_json_append(types,
				 json_pack("{ss? so si}", "pmu", *type->name ? type->name : NULL,
					   "model", upmu_json_text(info.model), "cpus",
					   upmu_cpus_count(&type->cpus)));
	}
	return upmu_xalloc_check(json_pack(
		"{si ss so? so so? so}", "version", 1, "upmu", upmu_version(), "module",
		upmu_control_info(&module) ? NULL : upmu_json_text(module.version), "kernel",
		upmu_json_text(facts.release), "hypervisor",
		facts.hypervisor ? upmu_json_text(facts.hypervisor) : NULL, "core_types", types));
}

static void add_cost(json_t *costs, const struct trial *trial, const char *way, double read,
		     double region)
{
	/* json_real() makes NULL of a NaN. */
	if (!isnan(read))
		upmu_json_append(costs, json_pack("{ss ss ss so? so?}", "pmu", trial->type->name,
						  "way", way, "filter", trial->costs.filter, "read",
						  json_real(round(read)), "region",
						  json_real(round(region))));
}

static void add_results(json_t *report, const struct selftest *test)
{
	json_t *checks = json_array(), *costs = json_array();

	for (const struct trial *trial = test->trial; trial < test->trial + test->trials; trial++) {
		const char *way = trial_way_names[trial->way];

		upmu_json_append(checks,
				 json_pack("{ss si ss ss ss so}", "pmu", trial->type->name, "cpu",
					   (int)trial->cpu, "way", way, "check", trial->check,
					   "result", outcome_names[trial->outcome], "detail",
					   upmu_json_text(trial->detail)));
		add_cost(costs, trial, way, trial->costs.read, trial->costs.region);
		add_cost(costs, trial, peer_names[trial->way], trial->costs.peer, NAN);
	}
	json_object_set_new(report, "checks", checks);
	json_object_set_new(report, "costs", costs);
}

static struct upmu_word format_cost(const json_t *cost, const char *key)
{
	const json_t *value = json_object_get(cost, key);

	return upmu_format_count(json_is_real(value) ? json_real_value(value) : NAN);
}

static void print_costs(const json_t *costs)
{
	struct upmu_table table = { 0 };
	const json_t *cost;
	size_t i;

	upmu_table_row(&table, "PMU");
	upmu_table_add(&table, "WAY")->left = true;
	upmu_table_add(&table, "UNIT")->left = true;
	upmu_table_add(&table, "READ");
	upmu_table_add(&table, "REGION");
	json_array_foreach(costs, i, cost) {
		upmu_table_row(&table, upmu_json_string(cost, "pmu"));
		upmu_table_add(&table, upmu_json_string(cost, "way"))->left = true;
		upmu_table_add(&table,
			       upmu_word("cycles:%s", upmu_json_string(cost, "filter")).text)
			->left = true;
		upmu_table_add(&table, format_cost(cost, "read").text);
		upmu_table_add(&table, format_cost(cost, "region").text);
	}
	putchar('\n');
	upmu_table_print(stdout, &table);
	upmu_table_free(&table);
}

static void print_checks(const json_t *checks)
{
	static const char *const columns[][2] = { { "PMU", "pmu" },
						  { "WAY", "way" },
						  { "CHECK", "check" },
						  { "RESULT", "result" },
						  { "DETAIL", "detail" } };
	struct upmu_table table = { .left = true };
	const json_t *check;
	size_t i;

	upmu_table_row(&table, columns[0][0]);
	for (size_t n = 1; n < ARRAY_SIZE(columns); n++)
		upmu_table_add(&table, columns[n][0]);
	json_array_foreach(checks, i, check) {
		upmu_table_row(&table, upmu_json_string(check, columns[0][1]));
		for (size_t n = 1; n < ARRAY_SIZE(columns); n++)
			upmu_table_add(&table, upmu_json_string(check, columns[n][1]));
	}
	putchar('\n');
	upmu_table_print(stdout, &table);
	upmu_table_free(&table);
}

static void print_fact(const char *name, const char *text)
{
	printf("%-12s", name);
	upmu_put_terminal(stdout, text ? text : "none");
	putchar('\n');
}

static void print_report(const json_t *report)
{
	const json_t *checks = json_object_get(report, "checks");
	const json_t *costs = json_object_get(report, "costs"), *type;
	size_t i;

	json_array_foreach(json_object_get(report, "core_types"), i, type)
		print_fact("CPU", upmu_json_string(type, "model"));
	print_fact("Kernel", upmu_json_string(report, "kernel"));
	print_fact("Hypervisor", upmu_json_string(report, "hypervisor"));
	print_fact("Module", upmu_json_string(report, "module"));
	if (json_array_size(checks))
		print_checks(checks);
	if (json_array_size(costs))
		print_costs(costs);
}

/* A run that could count nothing has shown nothing to be right. */
static int conclude(const struct selftest *test)
{
	int outcomes[ARRAY_SIZE(outcome_names)] = { 0 };

	for (size_t i = 0; i < test->trials; i++)
		outcomes[test->trial[i].outcome]++;
	fflush(stdout);
	if (outcomes[TRIAL_WRONG])
		return cli_fail(
			"%d of %zu checks went wrong; see 'upmu doctor', and put the output "
			"of 'upmu selftest --json' in a bug report",
			outcomes[TRIAL_WRONG], test->trials);
	if (!outcomes[TRIAL_RIGHT])
		return cli_fail("no hardware counter could be tried; 'upmu doctor' says why");
	return CLI_OK;
}

/* Those that this process may run on, less the isolated ones. */
static void default_cpus(struct upmu_cpus *cpus)
{
	struct upmu_cpus allowed = { 0 };

	state_unshielded_cpus(cpus);
	if (sched_getaffinity(0, sizeof(allowed), (cpu_set_t *)(void *)&allowed))
		return;
	for (size_t byte = 0; byte < sizeof(cpus->bits); byte++)
		cpus->bits[byte] &= allowed.bits[byte];
}

static int run_selftest(const struct request *request)
{
	json_t *report = describe_machine();
	struct upmu_cpus cpus = request->cpus;
	struct selftest test;
	int status;

	if (!request->control.cpus)
		default_cpus(&cpus);
	selftest_run(&test, &cpus);
	add_results(report, &test);
	if (request->json)
		cli_print_json(json_incref(report));
	else
		print_report(report);
	status = conclude(&test);
	json_decref(report);
	free(test.trial);
	return status;
}

static int run(int argc, char **argv)
{
	return request_run(argc, argv, TAKES_CPUS, run_selftest);
}

const struct cli_command cli_selftest = {
	.name = "selftest",
	.summary = "prove that the counters count rightly here, and measure a read",
	.help = "Usage: upmu selftest [-C CPUS] [--json]\n\n"
		"On each type of core, try each source and mode that this user may use: a known\n"
		"loop on every counter, and across idle, switches, migration, a perf run and a\n"
		"wrap. Then measure a read and a region. Run as root with the module loaded, it\n"
		"takes two CPUs from perf and stops the NMI watchdog for moments; all is put back,\n"
		"even if it is killed. The exit status is 1 if anything is wrong.\n\n"
		"  -C, --cpus LIST     choose among these CPUs (default: all that are not isolated)\n"
		"      --json          print JSON, with nothing that identifies the host\n" HELP_HELP,
	.run = run,
};
