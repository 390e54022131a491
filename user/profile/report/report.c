// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <upmu.h>

#include "util/outfile.h"
#include "cli/cli.h"
#include "profile/read/decode.h"
#include "report.h"
#include "profile/symbols/symbols.h"

struct job {
	const struct report_request *request;
	struct report report;
	struct table *tables;
	struct view *views; /* has room for all */
	uint32_t nr_views;
};

static bool names_counter(const char *word, const struct counter *counter)
{
	size_t length = strlen(word);

	return !strncasecmp(word, counter->name, length) && strchr(":", counter->name[length]);
}

static int parse_sorting(struct sorting *sorting, const char *word, const struct profile *profile)
{
	static const char *const keys[][2] = {
		{ "self", "self_ns" },	{ "total", "total_ns" }, { "calls", "calls" },
		{ "min", "min_ns" },	{ "max", "max_ns" },	 { "avg", "avg_ns" },
		{ "name", "function" },
	};
	bool total = !strncmp(word, "total_", 6);
	const char *event = word + (total ? 6 : !strncmp(word, "self_", 5) ? 5 : 0);

	for (uint32_t key = 0; key <= SORT_NAME; key++) {
		*sorting = (struct sorting){ key, 0 };
		if (!strcmp(word, keys[key][0]) || !strcmp(word, keys[key][1]))
			return CLI_OK;
	}
	for (uint32_t m = 1; m < profile->nr_metrics; m++) {
		*sorting = (struct sorting){ total ? SORT_TOTAL : SORT_SELF, m };
		if (names_counter(event, &profile->counters[m - 1]))
			return CLI_OK;
	}
	return cli_usage(
		"cannot sort by '%s': it is not self, total, calls, min, max, avg, name or "
		"a counter in the profile",
		word);
}

static const struct view *add_view(struct job *job, const struct profile *runs, uint32_t count,
				   uint32_t thread)
{
	view_build(&job->views[job->nr_views], runs, count, thread);
	return &job->views[job->nr_views++];
}

static void add_table(struct job *job, const struct view *view, uint32_t subject)
{
	struct table *table;

	job->tables = upmu_xgrow(job->tables, job->report.count, sizeof(*table));
	job->report.tables = job->tables;
	table = &job->tables[job->report.count++];
	table_build(table, view, job->request->kind, subject);
	table_sort(table, job->report.style.sorting);
}

static void add_tables(struct job *job, const struct view *view)
{
	const struct report_request *request = job->request;
	const struct function *functions = view->profile.functions;

	if (!request->subject && view->profile.nr_functions)
		add_table(job, view, request->style.depth ?: NONE);
	for (uint32_t f = 0; request->subject && f < view->profile.nr_functions; f++) {
		if (glob_matches_name(request->subject, functions[f].name) ||
		    !strcmp(request->subject, functions[f].label))
			add_table(job, view, f);
	}
}

static int build(struct job *job, const struct profile *runs, uint32_t count)
{
	const struct report_request *request = job->request;
	struct report *report = &job->report;

	if (request->diff)
		report->before = add_view(job, runs++, count = 1, NONE);
	report->whole = add_view(job, runs, count, NONE);
	if (parse_sorting(&report->style.sorting, request->sort ?: "self", &report->whole->profile))
		return CLI_USAGE;
	if (!request->threads && !request->tid)
		add_tables(job, report->whole);
	for (uint32_t t = 0; (request->threads || request->tid) && t < runs->nr_threads; t++) {
		if (!request->tid || runs->threads[t].tid == request->tid)
			add_tables(job, add_view(job, runs, 1, t));
	}
	if (report->count)
		return CLI_OK;
	if (request->subject)
		return cli_fail("no function in the profile matches '%s'; 'upmu report' lists them",
				request->subject);
	return cli_fail("the profile has no calls by thread %u; --threads lists those that it has",
			request->tid);
}

static int write_report(const struct report_request *request, const struct report *report)
{
	static upmu_writer *const writers[][FORM_HTML + 1] = {
		{ show_text, show_csv, show_json, show_folded, show_callgrind, show_html },
		{ show_diff_text, show_diff_csv, show_diff_json },
	};
	upmu_writer *writer = writers[request->diff][request->form];

	/* These forms have no place for notes. */
	if (request->form == FORM_CSV || request->form == FORM_FOLDED ||
	    request->form == FORM_CALLGRIND) {
		if (report->before)
			put_notes(stderr, &report->before->profile, "upmu: ");
		put_notes(stderr, &report->whole->profile, "upmu: ");
	}
	if (request->stream)
		return writer(request->stream, report);
	return upmu_outfile_write(request->output, writer, report) ? cli_library_failed() : CLI_OK;
}

int report_files(const struct report_request *request, char *const *paths, uint32_t count)
{
	struct profile *runs = upmu_xcalloc(count, sizeof(*runs));
	struct job job = { .request = request, .report.style = request->style };
	int status = CLI_OK;

	for (uint32_t i = 0; i < count && status == CLI_OK; i++)
		status = profile_load(&runs[i], paths[i]);
	job.views = upmu_xcalloc((size_t)runs->nr_threads + 2, sizeof(*job.views));
	if (status == CLI_OK)
		status = build(&job, runs, count);
	if (status == CLI_OK)
		status = write_report(request, &job.report);
	for (uint32_t i = 0; i < job.report.count; i++)
		table_free(&job.tables[i]);
	for (uint32_t i = 0; i < job.nr_views; i++)
		view_free(&job.views[i]);
	for (uint32_t i = 0; i < count; i++)
		profile_free(&runs[i]);
	free(job.tables);
	free(job.views);
	free(runs);
	return status;
}
