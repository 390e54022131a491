// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <sys/stat.h>

#include <upmu.h>

#include "cli.h"
#include "profile/report/report.h"

enum {
	OPTION_FORM = 256, /* plus an enum report_form */
	OPTION_KIND = 300, /* plus an enum table_kind */
	OPTION_THREADS = 350,
	OPTION_THREAD,
	OPTION_DEPTH,
	OPTION_DIFF,
};

static const struct option options[] = {
	{ "csv", no_argument, NULL, OPTION_FORM + FORM_CSV },
	{ "json", no_argument, NULL, OPTION_FORM + FORM_JSON },
	{ "folded", no_argument, NULL, OPTION_FORM + FORM_FOLDED },
	{ "callgrind", no_argument, NULL, OPTION_FORM + FORM_CALLGRIND },
	{ "html", no_argument, NULL, OPTION_FORM + FORM_HTML },
	{ "tree", no_argument, NULL, OPTION_KIND + TABLE_TREE },
	{ "callers", required_argument, NULL, OPTION_KIND + TABLE_CALLERS },
	{ "callees", required_argument, NULL, OPTION_KIND + TABLE_CALLEES },
	{ "threads", no_argument, NULL, OPTION_THREADS },
	{ "thread", required_argument, NULL, OPTION_THREAD },
	{ "depth", required_argument, NULL, OPTION_DEPTH },
	{ "diff", no_argument, NULL, OPTION_DIFF },
	{ "sort", required_argument, NULL, 's' },
	{ "unit", required_argument, NULL, 'u' },
	{ "top", required_argument, NULL, 'n' },
	{ "lines", no_argument, NULL, 'l' },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static int take_choice(struct report_request *request, int option)
{
	if (option >= OPTION_KIND) {
		if (request->kind != TABLE_FLAT)
			return cli_usage("choose one of --tree, --callers and --callees");
		request->kind = option - OPTION_KIND;
		request->subject = request->kind == TABLE_TREE ? NULL : optarg;
	} else {
		if (request->form != FORM_TEXT)
			return cli_usage("choose one of --csv, --json, --folded, --callgrind and "
					 "--html");
		request->form = option - OPTION_FORM;
	}
	return CLI_OK;
}

static int take_option(struct report_request *request, int option)
{
	switch (option) {
	case 's':
		request->sort = optarg;
		return CLI_OK;
	case 'u':
		request->style.unit = upmu_unit_parse(optarg);
		if (request->style.unit < 0)
			return cli_usage("'%s' is not ns, us, ms or s", optarg);
		return CLI_OK;
	case 'n':
		return cli_take_count("--top", INT32_MAX, &request->style.top);
	case 'l':
		request->style.lines = true;
		return CLI_OK;
	case 'o':
		request->output = optarg;
		return CLI_OK;
	case OPTION_THREADS:
		request->threads = true;
		return CLI_OK;
	case OPTION_THREAD:
		return cli_take_count("--thread", INT32_MAX, &request->tid);
	case OPTION_DEPTH:
		return cli_take_count("--depth", INT32_MAX, &request->style.depth);
	case OPTION_DIFF:
		request->diff = true;
		return CLI_OK;
	default:
		return take_choice(request, option);
	}
}

static bool same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static int check(const struct report_request *request, char *const *paths, int count)
{
	bool by_thread = request->threads || request->tid, graph = request->form >= FORM_FOLDED;

	if (request->diff && count != 2)
		return cli_usage("--diff needs two profiles, the old and the new");
	if (request->diff && (graph || by_thread || request->kind != TABLE_FLAT))
		return cli_usage("--diff compares whole functions, as text, CSV or JSON");
	if (by_thread && count > 1)
		return cli_usage("threads differ from run to run, so name one profile");
	if (graph && (request->threads || request->kind != TABLE_FLAT))
		return cli_usage("--folded, --callgrind and --html show the whole call graph, of "
				 "all threads or of one --thread");
	for (int i = 0; i < count; i++) {
		if (same_file(paths[i], request->output))
			return cli_usage("-o would replace the profile '%s'", paths[i]);
	}
	return CLI_OK;
}

static int run(int argc, char **argv)
{
	static char default_path[] = PROFILE_DEFAULT_PATH, *default_paths[] = { default_path };
	struct report_request request = { .style.unit = AUTO_UNIT, .output = "-" };
	int option, count;
	char **paths;

	while ((option = getopt_long(argc, argv, ":s:u:n:lo:h", options, NULL)) != -1) {
		if (option == 'h' || option == '?' || option == ':')
			return cli_other_option(option, argv);
		if (take_option(&request, option) != CLI_OK)
			return CLI_USAGE;
	}
	paths = optind < argc ? argv + optind : default_paths;
	count = optind < argc ? argc - optind : 1;
	return check(&request, paths, count) ?: report_files(&request, paths, count);
}

/* clang-format off */
const struct cli_command cli_report = {
	.name = "report",
	.summary = "show a profile, the average of several, or the change between two",
	.help = "Usage: upmu report [OPTION]... [FILE]...\n"
		"       upmu report --diff [OPTION]... OLD NEW\n\n"
		"Show each function's share of the time, its self time, its time with children\n"
		"(total), its calls, one call's least, most and average time with children, and\n"
		"its counters. Several files are averaged. FILE is " PROFILE_DEFAULT_PATH " if left out.\n\n"
		"  -s, --sort KEY      self (default), total, calls, min, max, avg, name, an\n"
		"                      event such as cycles, or total_EVENT\n"
		"  -u, --unit UNIT     ns, us, ms or s, in text and HTML (default: what fits)\n"
		"  -n, --top N         only the first N rows\n"
		"  -l, --lines         add each function's source file and line\n"
		"      --tree          the call tree\n"
		"      --depth N       cut the tree, folded stacks or flame graph at this depth\n"
		"      --callers GLOB  the calls of these functions, by caller\n"
		"      --callees GLOB  the calls that these functions make\n"
		"      --threads       each thread by itself\n"
		"      --thread TID    one thread\n"
		"      --diff          what changed from OLD to NEW\n"
		"      --csv           write CSV\n"
		"      --json          write JSON\n"
		"      --folded        write folded stacks, weighted by self time or the sort's event\n"
		"      --callgrind     write callgrind's format\n"
		"      --html          write a page with a sortable table and a flame graph\n"
		"  -o, --output FILE   write there, not to standard output\n"
		"  -h, --help          show this help\n",
	.run = run,
};
/* clang-format on */
