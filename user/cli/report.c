// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/stat.h>

#include <upmu.h>

#include "lib/error.h"
#include "profile/report/report.h"
#include "cli.h"

static int take_form(const struct upmu_option *option, const char *text)
{
	struct report_request *request = option->value;

	(void)text;
	if (request->form != FORM_TEXT)
		return upmu_fail(EINVAL,
				 "choose one of --csv, --json, --folded, --callgrind and --html");
	request->form = option->constant;
	return 0;
}

static int take_kind(const struct upmu_option *option, const char *text)
{
	struct report_request *request = option->value;

	if (request->kind != TABLE_FLAT)
		return upmu_fail(EINVAL, "choose one of --tree, --callers and --callees");
	request->kind = option->constant;
	request->subject = text;
	return 0;
}

static int take_unit(const struct upmu_option *option, const char *text)
{
	int *unit = option->value;

	*unit = upmu_unit_parse(text);
	return *unit < 0 ? upmu_fail(EINVAL, "'%s' is not ns, us, ms or s", text) : 0;
}

static bool same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static int check_and_report(const struct report_request *request, const char *const *paths,
			    int count)
{
	bool by_thread = request->threads || request->tid, graph = request->form >= FORM_FOLDED;
	int err;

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
	err = report_files(request, paths, count);
	if (err == -EDOM)
		return cli_usage("%s", upmu_error());
	return err ? cli_library_failed() : CLI_OK;
}

static int run_report(int argc, char **argv)
{
	struct report_request request = { .style.unit = AUTO_UNIT,
					  .output = "-",
					  .warn = cli_fail };
	const struct upmu_option options[] = {
		OPT_CALL_BARE(0, "--csv", &request, take_form, .constant = FORM_CSV),
		OPT_CALL_BARE(0, "--json", &request, take_form, .constant = FORM_JSON),
		OPT_CALL_BARE(0, "--folded", &request, take_form, .constant = FORM_FOLDED),
		OPT_CALL_BARE(0, "--callgrind", &request, take_form, .constant = FORM_CALLGRIND),
		OPT_CALL_BARE(0, "--html", &request, take_form, .constant = FORM_HTML),
		OPT_CALL_BARE(0, "--tree", &request, take_kind, .constant = TABLE_TREE),
		OPT_CALL(0, "--callers", &request, take_kind, .constant = TABLE_CALLERS),
		OPT_CALL(0, "--callees", &request, take_kind, .constant = TABLE_CALLEES),
		OPT_FLAG(0, "--threads", &request.threads),
		OPT_WHOLE(0, "--thread", &request.tid, 1, INT32_MAX),
		OPT_WHOLE(0, "--depth", &request.style.depth, 1, INT32_MAX),
		OPT_FLAG(0, "--diff", &request.diff),
		OPT_TEXT('s', "--sort", &request.sort),
		OPT_CALL('u', "--unit", &request.style.unit, take_unit),
		OPT_WHOLE('n', "--top", &request.style.top, 1, INT32_MAX),
		OPT_FLAG('l', "--lines", &request.style.lines),
		OPT_TEXT('o', "--output", &request.output),
		OPT_END,
	};
	int status = cli_parse(options, argc, argv, OPTIONS_ANYWHERE);

	if (status != CLI_GO_ON)
		return status;
	if (optind == argc)
		return check_and_report(&request, (const char *[]){ PROFILE_DEFAULT_PATH }, 1);
	return check_and_report(&request, (const char *const *)argv + optind, argc - optind);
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
	.run = run_report,
};
/* clang-format on */
