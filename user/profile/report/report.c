// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/error.h"
#include "util/outfile.h"
#include "profile/symbols/filter.h"
#include "profile/symbols/load.h"
#include "data.h"
#include "diff.h"
#include "graph.h"
#include "html.h"
#include "report.h"
#include "text.h"

struct report_job {
	const struct report_request *request;
	struct report report;
	struct report_view *views; /* has room for all */
	uint32_t nr_views;
};

/* "cycles", "self_cycles" and "total_cycles" all mean the counter cycles:u. */
static uint32_t find_counter_column(const struct profile *profile, const char *word)
{
	bool total = !strncmp(word, "total_", strlen("total_"));

	if (total || !strncmp(word, "self_", strlen("self_")))
		word = strchr(word, '_') + 1;
	for (uint32_t i = 0; i + 1 < profile->nr_metrics; i++) {
		const char *name = profile->counters[i].name;

		if (!strncasecmp(word, name, strlen(word)) && strchr(":", name[strlen(word)]))
			return counter_column(i) + (total ? 1 : 0);
	}
	return NONE;
}

static int parse_sort(struct report *report, const char *word)
{
	report->style.sort = BY_NAME;
	if (!strcmp(word, "name") || !strcmp(word, "function"))
		return 0;
	for (uint32_t c = COLUMN_SELF; c < COLUMN_COUNTERS; c++) {
		report->style.sort = c;
		if (!strcmp(word, report->title[c]) || !strcmp(word, report->key[c]))
			return 0;
	}
	report->style.sort = find_counter_column(&report->whole->profile, word);
	if (report->style.sort != NONE)
		return 0;
	return upmu_fail(EDOM,
			 "cannot sort by '%s': it is not self, total, calls, min, max, avg, "
			 "name or a counter in the profile",
			 word);
}

static struct report_view *add_view(struct report_job *job, const struct profile *runs,
				    uint32_t count, uint32_t thread)
{
	view_build(&job->views[job->nr_views], runs, count, thread);
	return &job->views[job->nr_views++];
}

/* One table of the whole view, or one for each function that is asked for. */
static void add_tables(struct report_job *job, struct report_view *view)
{
	const struct report_request *request = job->request;
	const struct function *functions = view->profile.functions;
	struct report *report = &job->report;
	uint32_t at = 0;

	if (request->form == FORM_CALLGRIND)
		view_add_rows(view, TABLE_GRAPH, 0, BY_NUMBER);
	else
		view_add_rows(view, request->kind, request->style.depth, report->style.sort);
	if (!request->subject && view->nr_rows)
		*APPEND(report->tables, report->count) =
			(struct report_table){ view, request->kind, NULL, view->rows,
					       view->nr_rows };
	for (uint32_t f = 0; request->subject && f < view->profile.nr_functions; f++) {
		struct report_table table = { view, request->kind, &functions[f], view->rows + at,
					      0 };

		for (; at < view->nr_rows && view->rows[at].subject == f; at++)
			table.count++;
		if (glob_matches_name(request->subject, functions[f].name, functions[f].zone) ||
		    !strcmp(request->subject, functions[f].label))
			*APPEND(report->tables, report->count) = table;
	}
}

static int build_report(struct report_job *job, const struct profile *runs, uint32_t count)
{
	const struct report_request *request = job->request;
	bool by_thread = request->threads || request->tid;
	struct report *report = &job->report;
	struct report_view *whole;
	int err;

	if (request->diff) {
		report->before = add_view(job, runs++, --count, NONE);
		view_add_rows(job->views, TABLE_FLAT, 0, BY_NUMBER);
	}
	report->whole = whole = add_view(job, runs, count, NONE);
	name_columns(report, &whole->profile);
	err = parse_sort(report, request->sort ?: "self");
	if (err)
		return err;
	if (!by_thread)
		add_tables(job, whole);
	for (uint32_t t = 0; by_thread && t < runs->nr_threads; t++) {
		if (!request->tid || runs->threads[t].tid == request->tid)
			add_tables(job, add_view(job, runs, 1, t));
	}
	if (report->count)
		return 0;
	if (request->subject)
		return upmu_fail(
			ESRCH, "no function in the profile matches '%s'; 'upmu report' lists them",
			request->subject);
	return upmu_fail(ESRCH,
			 "the profile has no calls by thread %" PRIu64
			 "; --threads lists those that it has",
			 request->tid);
}

static void warn_of_notes(const struct report *report, const struct report_view *view)
{
	for (uint32_t i = 0; view && i < view->profile.nr_notes; i++)
		report->warn("%s", view->profile.notes[i]);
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
		warn_of_notes(report, report->before);
		warn_of_notes(report, report->whole);
	}
	if (request->stream)
		return writer(request->stream, report);
	return upmu_outfile_write(request->output, writer, report);
}

int report_files(const struct report_request *request, const char *const *paths, uint32_t count)
{
	struct report_job job = { .request = request,
				  .report = { .style = request->style, .warn = request->warn } };
	struct profile *runs = upmu_xcalloc(count, sizeof(*runs));
	int err = 0;

	for (uint32_t i = 0; i < count && !err; i++)
		err = profile_load(&runs[i], paths[i]);
	job.views = upmu_xcalloc((size_t)runs->nr_threads + 2, sizeof(*job.views));
	if (!err)
		err = build_report(&job, runs, count);
	if (!err)
		err = write_report(request, &job.report);
	for (uint32_t i = 0; i < job.nr_views; i++)
		view_free(&job.views[i]);
	for (uint32_t i = 0; i < count; i++)
		profile_free(&runs[i]);
	free(job.report.tables);
	free(job.views);
	free(runs);
	return err;
}
