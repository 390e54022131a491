// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <upmu.h>

#include "util/table.h"
#include "util/text.h"
#include "cli/list/catalogue.h"
#include "cli.h"

#define WIDEST_NAME 44

static const char help[] =
	"Usage: upmu list [OPTION]... [WORD]\n\n"
	"Show the events that this machine can count. WORD picks those whose name holds it, or\n"
	"a group: hardware, software, clock, cache, sysfs, apple or libpfm4.\n\n"
	"  -a, --all   also show the cache and model-specific events that cannot be counted\n"
	"      --json  print JSON, with whole descriptions and each core type's encoding\n"
	"  -h, --help  show this help\n\n"
	"COUNTS is yes, no, unknown, or the core types that count the event.\n"
	"A hardware event takes :u (user mode, the default), :k (kernel mode) or :uk.\n"
	"Raw events are written r01c2 or cpu/event=0xc2,umask=1/.\n";

static const char *counts_of(const json_t *event, char *text, size_t size)
{
	const json_t *on;
	size_t i, used = 0;

	if (strcmp(upmu_json_string(event, "countable"), "some") != 0)
		return upmu_json_string(event, "countable");
	json_array_foreach(json_object_get(event, "on"), i, on)
		if (!strcmp(upmu_json_string(on, "countable"), "yes") && used < size)
			used += snprintf(text + used, size - used, "%s%s", used ? "," : "",
					 upmu_json_string(on, "core_type"));
	return text;
}

static void print_table(const json_t *events)
{
	struct upmu_table table = { .left = true, .plain = true, .widest = WIDEST_NAME };
	struct winsize terminal;
	const json_t *event;
	char text[256];
	size_t i;

	/* Descriptions are cut only on a terminal. */
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal))
		table.line = terminal.ws_col;
	upmu_table_row(&table, "EVENT");
	upmu_table_add(&table, "GROUP");
	upmu_table_add(&table, "COUNTS");
	upmu_table_add(&table, "DESCRIPTION");
	json_array_foreach(events, i, event) {
		upmu_table_row(&table, upmu_json_string(event, "name"));
		upmu_table_add(&table, upmu_json_string(event, "group"));
		upmu_table_add(&table, counts_of(event, text, sizeof(text)));
		upmu_table_add(&table, upmu_json_string(event, "description"));
	}
	upmu_table_print(stdout, &table);
	upmu_table_free(&table);
}

static int show(const struct catalogue_query *query, bool json)
{
	json_t *root = catalogue_build(query);
	const json_t *events = json_object_get(root, "events");
	struct upmu_events parsed;

	if (query->word && !json_array_size(events)) {
		json_decref(root);
		if (upmu_events_parse(&parsed, query->word))
			return cli_library_failed();
		return cli_usage("'%s' names several events, and list takes one word", query->word);
	}
	if (json)
		return cli_print_json(root);
	print_table(events);
	fflush(stdout);
	if (upmu_json_string(root, "note"))
		fprintf(stderr, "upmu: %s\n", upmu_json_string(root, "note"));
	json_decref(root);
	return CLI_OK;
}

static int run(int argc, char **argv)
{
	struct catalogue_query query = { .topology = upmu_topology(), .probe = countable_ask_perf };
	bool json = false;
	const struct upmu_option options[] = {
		OPT_FLAG('a', "--all", &query.all),
		OPT_FLAG(0, "--json", &json),
		OPT_END,
	};
	int status = cli_parse(options, argc, argv, OPTIONS_ANYWHERE);

	if (status != CLI_GO_ON)
		return status;
	if (argc - optind > 1)
		return cli_usage("list takes one word, so quote a name that has spaces");
	query.word = argv[optind];
	return show(&query, json);
}

const struct cli_command cli_list = {
	.name = "list",
	.summary = "show the events that this machine can count",
	.help = help,
	.run = run,
};
