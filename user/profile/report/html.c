// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "html.h"

/* What a browser still draws promptly. */
#define PAGE_ROWS 5000
#define FLAME_DEPTH 200
#define FLAME_SHARE 1e-5

#define EMBED(name, path)                                                              \
	extern const char name[];                                                      \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"user/profile/report/" path \
		"\"\n.byte 0\n.popsection")

EMBED(profile_page_style, "page.css");
EMBED(profile_page_script, "page.js");

static void put_element(FILE *out, const char *open, const char *text, const char *close)
{
	fputs(open, out);
	upmu_put_html(out, text);
	fputs(close, out);
}

static void put_start(FILE *out, const struct report *report, const struct report_view *view)
{
	char *line = view_summary(view, report->style.unit);

	fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
	      out);
	put_element(out, "<title>Profile of ", view->profile.command, "</title>\n");
	fprintf(out, "<style>\n%s</style>\n", profile_page_style);
	put_element(out, "<h1>Profile of <code>", view->profile.command, "</code></h1>\n");
	put_element(out, "<p class=\"quiet\">", line, "</p>\n");
	for (uint32_t i = 0; i < view->profile.nr_notes; i++)
		put_element(out, "<p class=\"note\">Note: ", view->profile.notes[i], "</p>\n");
	free(line);
}

static void put_flame(FILE *out, const struct report *report, const struct report_view *view)
{
	const struct profile *p = &view->profile;
	uint32_t limit = report->style.depth ?: FLAME_DEPTH, names = 0;
	uint32_t *name = upmu_xcalloc(p->nr_functions, sizeof(*name)); /* its place, from 1 */
	uint32_t *listed = upmu_xcalloc(p->nr_functions, sizeof(*listed));
	bool cut = false;

	fputs("<h2>Flame graph</h2>\n<p class=\"tools\"><input id=\"find\" type=\"search\" "
	      "placeholder=\"Find a function\" aria-label=\"Find a function\"> "
	      "<button id=\"reset\" disabled>Zoom out</button> <span id=\"detail\" "
	      "class=\"quiet\">Click a call, or a name in the table, to zoom in.</span></p>\n<div id=\"flame\" data-calls=\"",
	      out);
	fprintf(out, "[[0,0,%.0f,0,0]", *view->total);
	for (uint32_t i = 1; i < p->nr_paths; i++) {
		uint32_t path = view->order[i], f = p->paths[path].function;

		if (view->depth[path] > limit ||
		    *path_total(view, path) < *view->total * FLAME_SHARE) {
			cut = cut || view->depth[path] > limit;
			continue;
		}
		if (!name[f]) {
			listed[names] = f;
			name[f] = ++names;
		}
		fprintf(out, ",[%u,%u,%.0f,%.0f,%.0f]", view->depth[path], name[f],
			*path_total(view, path), *path_self(p, path), p->paths[path].calls);
	}
	fputs("]\"></div>\n<ul id=\"names\" hidden><li>all</li>", out);
	for (uint32_t i = 0; i < names; i++)
		put_element(out, "<li>", p->functions[listed[i]].label, "</li>");
	fputs("</ul>\n", out);
	if (cut)
		fprintf(out, "<p class=\"quiet\">Calls below a depth of %u are not drawn.</p>\n",
			limit);
	free(listed);
	free(name);
}

static void put_row(FILE *out, const struct report *report, const struct report_row *row)
{
	const struct function *f = row->function;

	put_element(out, "<tr><td>", f->label, "</td>");
	for (uint32_t c = 0; c < report->columns; c++) {
		double value = column_value(row, c);

		fprintf(out, "<td data-value=\"%.3f\"", isnan(value) ? -1 : value);
		if (c == COLUMN_PERCENT)
			fprintf(out, " class=\"share\" style=\"--share:%.1f%%\"", value);
		fprintf(out, ">%s</td>", format_cell(row, c, report->style.unit).text);
	}
	put_element(out, "<td title=\"", f->source, "\">");
	upmu_put_html(out, basename(f->source));
	fprintf(out, f->line ? ":%u</td></tr>\n" : "</td></tr>\n", f->line);
}

static void put_table(FILE *out, const struct report *report, const struct report_table *table)
{
	uint32_t shown = rows_shown(report, table->count);

	if (!report->style.top && shown > PAGE_ROWS)
		shown = PAGE_ROWS;
	fputs("<h2>Functions</h2>\n<table id=\"functions\">\n"
	      "<thead><tr><th><button>function</button></th>",
	      out);
	for (uint32_t c = 0; c < report->columns; c++)
		put_element(out, "<th><button>", report->title[c], "</button></th>");
	fputs("<th><button>source</button></th></tr></thead>\n<tbody>\n", out);
	for (uint32_t i = 0; i < shown; i++)
		put_row(out, report, &table->rows[i]);
	fputs("</tbody>\n</table>\n", out);
	if (shown < table->count)
		fprintf(out,
			"<p class=\"note\">%u more functions are left out; --top sets how many.</p>\n",
			table->count - shown);
	put_element(out, "<p class=\"quiet\">Total, min, max and avg include children. ",
		    UNCERTAIN_LEGEND, ".</p>\n");
}

int show_html(FILE *out, const void *data)
{
	const struct report *report = data;

	put_start(out, report, report->tables->view);
	put_flame(out, report, report->tables->view);
	put_table(out, report, report->tables);
	fprintf(out, "<script>\n%s</script>\n</html>\n", profile_page_script);
	return 0;
}
