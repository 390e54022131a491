// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "util/text.h"
#include "graph.h"

/* Each line repeats its whole stack, so the output grows with the square of the depth. */
#define FOLDED_DEPTH 1000

static void put_frame(FILE *out, const char *label)
{
	for (; *label; label++) {
		if (*label == ';')
			putc_unlocked(':', out);
		else
			putc_unlocked(iscntrl((unsigned char)*label) ? '?' : *label, out);
	}
}

int show_folded(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct report_view *view = report->tables->view;
	const struct profile *p = &view->profile;
	uint32_t limit = report->style.depth ?: FOLDED_DEPTH;
	uint32_t metric = column_metric(report->style.sort);
	uint32_t *stack = upmu_xcalloc(p->nr_paths, sizeof(*stack));
	bool cut = false;

	for (uint32_t i = 1; i < p->nr_paths; i++) {
		uint32_t path = view->order[i], depth = view->depth[path];
		uint32_t invalid = depth == limit ? view->invalid[path] : p->paths[path].invalid;

		cut = cut || depth > limit;
		stack[depth] = p->paths[path].function;
		if (depth > limit || is_invalid(invalid, metric))
			continue;
		for (uint32_t d = 1; d <= depth; d++) {
			put_frame(out, p->functions[stack[d]].label);
			fputc(d < depth ? ';' : ' ', out);
		}
		fprintf(out, "%.0f\n",
			(depth == limit ? path_total(view, path) : path_self(p, path))[metric]);
	}
	if (cut && !report->style.depth)
		report->warn(
			"calls below a depth of %u were folded into their callers; --depth sets "
			"another limit",
			limit);
	free(stack);
	return 0;
}

/* A name in brackets at the start would be read as a number, so each has its number before it. */
static void put_place(FILE *out, const struct profile *p, uint32_t index, bool callee)
{
	const struct function *f = &p->functions[index];
	const char *texts[] = { f->module, f->source, f->label };
	static const char *const keys[][3] = { { "ob", "fl", "fn" }, { "cob", "cfi", "cfn" } };

	for (int i = 0; i < 3; i++) {
		fprintf(out, "%s=(%u) ", keys[callee][i], index + 1);
		upmu_put_terminal(out, *texts[i] ? texts[i] : "???");
		fputc('\n', out);
	}
}

/* The format cannot mark a count, so a counter with any invalid read is left out. */
static void put_costs(FILE *out, const struct report_view *view, const double *costs)
{
	for (uint32_t m = 0; m < view->profile.nr_metrics; m++) {
		if (!is_invalid(*view->invalid, m))
			fprintf(out, " %.0f", costs[m]);
	}
	fputc('\n', out);
}

static void put_callgrind_header(FILE *out, const struct report_view *view)
{
	const struct profile *p = &view->profile;

	fputs("# callgrind format\nversion: 1\ncreator: upmu " UPMU_VERSION "\ncmd: ", out);
	upmu_put_terminal(out, p->command);
	fputs("\npositions: line\nevents: ns", out);
	for (uint32_t m = 1; m < p->nr_metrics; m++) {
		if (is_invalid(*view->invalid, m))
			continue;
		fputc(' ', out);
		for (const char *c = p->counters[m - 1].name; *c; c++)
			fputc(isalnum((unsigned char)*c) ? *c : '_', out);
	}
	fputs("\nsummary:", out);
	put_costs(out, view, view->total);
}

int show_callgrind(FILE *out, const void *data)
{
	const struct report_view *view = ((const struct report *)data)->tables->view;
	const struct report_row *row = view->rows;
	const struct profile *p = &view->profile;
	double *self = upmu_xcalloc(p->nr_functions, p->nr_metrics * sizeof(*self));

	for (uint32_t i = 1; i < p->nr_paths; i++) {
		for (uint32_t m = 0; m < p->nr_metrics; m++)
			self[(size_t)p->paths[i].function * p->nr_metrics + m] +=
				path_self(p, i)[m];
	}
	put_callgrind_header(out, view);
	for (uint32_t f = 0; f < p->nr_functions; f++) {
		fputc('\n', out);
		put_place(out, p, f, false);
		fprintf(out, "%u", p->functions[f].line);
		put_costs(out, view, self + (size_t)f * p->nr_metrics);
		for (; row < view->rows + view->nr_rows && row->subject == f; row++) {
			put_place(out, p, row->function - p->functions, true);
			/* Readers take the costs after "calls=0" for the caller's own. */
			fprintf(out, "calls=%.0f %u\n%u", fmax(row->calls, 1), row->function->line,
				p->functions[f].line);
			put_costs(out, view, row->total);
		}
	}
	free(self);
	return 0;
}
