// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "bench/warnings.h"
#include "csv.h"
#include "html.h"
#include "json.h"
#include "lib/error.h"
#include "output.h"
#include "table.h"
#include "util/text.h"

#define UNENDED "it is still running, or was killed"

static char unmeasured[] = "the run ended before it was measured";

static upmu_writer *const writers[OUTPUTS] = { [OUTPUT_JSON] = upmu_report_json,
					       [OUTPUT_CSV] = upmu_report_csv,
					       [OUTPUT_HTML] = upmu_report_html };

static void print_message(const struct upmu_run *run, const char *kind, const struct upmu_bench *b,
			  const char *message)
{
	char *line = upmu_xasprintf("%s: %s%s%s%s", basename(run->program), kind, b ? b->name : "",
				    b ? ": " : "", message);

	upmu_put_terminal(stderr, line);
	fputc('\n', stderr);
	free(line);
}

void upmu_output_error(const struct upmu_run *run, const char *advice)
{
	char *message = upmu_xasprintf("%s%s", upmu_error(), advice);

	print_message(run, "", NULL, message);
	free(message);
}

int upmu_output_locate(struct upmu_run *run)
{
	for (int i = 0; i < OUTPUTS; i++) {
		const char *given = run->options.output[i];

		if (!given)
			continue;
		run->path[i] = upmu_arena_adopt(upmu_outfile_locate(given));
		run->uses_stdout |= !strcmp(run->path[i], "-");
		for (int j = 0; j < i; j++) {
			if (run->path[j] && !strcmp(run->path[i], run->path[j]))
				return upmu_fail(
					EINVAL,
					"two formats would go to %s; give each its own file",
					strcmp(run->path[i], "-") ? given : "standard output");
		}
	}
	return 0;
}

void upmu_output_retire_old(const struct upmu_run *run)
{
	struct upmu_warning warning = { RESULTS_INCOMPLETE, NULL,
					"the run is incomplete: " UNENDED };
	struct upmu_run empty = *run;

	empty.benches = 0;
	empty.incomplete = UNENDED;
	empty.warning = &warning;
	empty.warnings = 1;
	for (int i = 0; i < OUTPUTS; i++) {
		/* What fails here fails again at the end, and is reported then. */
		if (run->path[i] && upmu_outfile_replaces(run->path[i]))
			upmu_outfile_write(run->path[i], writers[i], &empty);
	}
}

static bool stopped_alike(const struct upmu_bench *a, const struct upmu_bench *b)
{
	return b->reason && a->family == b->family && a->failed == b->failed &&
	       !strcmp(a->reason, b->reason);
}

/* Says why, once for the arguments of a family that share a reason. Returns whether any failed. */
static bool report_stopped(const struct upmu_run *run)
{
	bool failed = false;

	for (size_t first = 0, end = 1; first < run->benches; first = end++) {
		const struct upmu_bench *b = &run->bench[first];
		char *message;

		if (!b->reason || b->reason == unmeasured)
			continue;
		while (end < run->benches && stopped_alike(b, &run->bench[end]))
			end++;
		message = upmu_xasprintf(
			"%s%s: %s", b->name,
			end - first > 1 ? upmu_word(" and %zu more", end - first - 1).text : "",
			b->reason);
		print_message(run, b->failed ? "failed: " : "skipped: ", NULL, message);
		free(message);
		failed |= b->failed;
	}
	return failed;
}

static bool write_report(const struct upmu_run *run, const char *path, upmu_writer *writer)
{
	if (!upmu_outfile_write(path, writer, run))
		return true;
	upmu_output_error(run, "");
	return false;
}

/* Files come first, since a pipe may be closed or full. */
static bool write_reports(const struct upmu_run *run)
{
	upmu_writer *to_stdout = upmu_report_table;
	bool written = true;

	for (int i = 0; i < OUTPUTS; i++) {
		if (run->path[i] && !strcmp(run->path[i], "-"))
			to_stdout = writers[i];
		else if (run->path[i])
			written &= write_report(run, run->path[i], writers[i]);
	}
	return write_report(run, "-", to_stdout) && written;
}

int upmu_output_finish(struct upmu_run *run)
{
	struct sigaction ignore = { .sa_handler = SIG_IGN }, old;
	bool written, failed;

	for_each_bench(b, run) {
		if (!b->reason && !b->series[METRIC_WALL].count)
			b->reason = unmeasured;
	}
	upmu_marks_assign(run);
	upmu_warnings_collect(run);
	sigaction(SIGPIPE, &ignore, &old);
	written = write_reports(run);
	for (size_t i = 0; i < run->warnings; i++)
		print_message(run, "warning: ", run->warning[i].bench, run->warning[i].message);
	failed = report_stopped(run);
	sigaction(SIGPIPE, &old, NULL);
	return written && !failed && !run->incomplete ? EXIT_SUCCESS : EXIT_FAILURE;
}
