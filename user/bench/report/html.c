// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "html.h"
#include "plot.h"
#include "table.h"
#include "util/text.h"

static const char head[] =
	"<!doctype html>\n"
	"<html lang=\"en\">\n"
	"<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<style>\n"
	":root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --soft: #59636e;\n"
	"  --rule: #d8dee4; --data: #2563b0; --mark: #c2410c }\n"
	"@media (prefers-color-scheme: dark) { :root { --page: #14181d; --ink: #e6eaee;\n"
	"  --soft: #9ba6b1; --rule: #343c45; --data: #6ea8f0; --mark: #fb9a5b } }\n"
	"body { background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;\n"
	"  max-width: 76rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }\n"
	"h1 { font-size: 1.6rem; margin: 0 } h2 { font-size: 1.15rem; margin: 2rem 0 .25rem }\n"
	"p { color: var(--soft); margin: .25rem 0 .75rem; white-space: pre-line }\n"
	"ul { border-left: 3px solid var(--mark); padding: .25rem 1rem; list-style: none }\n"
	"ul:empty { display: none }\n"
	".scroll { overflow-x: auto; margin: .75rem 0 }\n"
	"table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
	"th, td { padding: .2rem .7rem; text-align: right; white-space: nowrap;\n"
	"  border-bottom: 1px solid var(--rule) }\n"
	".left { text-align: left; padding-left: 0 }\n"
	".plots { display: grid; gap: 1.25rem;\n"
	"  grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr)) }\n"
	"figure { margin: 0 } figcaption b { display: block } figcaption { font-size: 14px }\n"
	"figcaption span { color: var(--soft) }\n"
	"svg { width: 100% } svg text { fill: var(--soft); font-size: 11px }\n"
	".rule { stroke: var(--rule) } .data { fill: var(--data) }\n"
	".line { stroke: var(--data); stroke-width: 1.5; fill: none }\n"
	".median { stroke: var(--mark); stroke-width: 1.5 } .band { fill: var(--mark); opacity: .2 }\n"
	"</style>\n";

static void put_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	upmu_put_html(out, text);
	fprintf(out, "</%s>\n", tag);
}

static void put_context(FILE *out, const struct upmu_run *run)
{
	struct utsname system;
	char *text;

	uname(&system);
	text = upmu_xasprintf(
		"%s on %s: %s; Linux %s.\n%s, --reset %s, load %.1f, upmu %s.",
		upmu_report_date().text, system.nodename, run->machine.model, system.release,
		run->cpu < 0 ? "Not pinned" : upmu_word("Pinned to CPU %d", run->cpu).text,
		upmu_reset_names[run->options.reset], run->load[0], upmu_version());
	put_element(out, "p", text);
	free(text);
}

static void put_note(FILE *out, const struct upmu_bench *b, const char *message)
{
	fputs("<li>", out);
	if (b)
		put_element(out, "b", b->name);
	upmu_put_html(out, message);
	fputs("</li>\n", out);
}

static void put_notes(FILE *out, const struct upmu_run *run)
{
	fputs("<ul id=\"warnings\">", out);
	for (size_t i = 0; i < run->warnings; i++)
		put_note(out, run->warning[i].bench, run->warning[i].message);
	for_each_bench(b, run) {
		if (b->reason)
			put_note(out, b, b->reason);
	}
	fputs("</ul>\n", out);
}

static void put_tables(FILE *out, const struct upmu_run *run)
{
	struct upmu_table table = { 0 };
	char *legend = upmu_report_legend(run);

	for (int part = 0; upmu_report_fill_table(run, part, &table); part++) {
		fputs("<div class=\"scroll\">", out);
		upmu_table_html(out, &table);
		fputs("</div>\n", out);
		upmu_table_free(&table);
	}
	put_element(out, "p", legend);
	free(legend);
}

static void put_scaling(FILE *out, const struct upmu_run *run)
{
	const char *opening =
		"<h2>Scaling</h2>\n<p>Medians of wall time, with their 95% intervals.</p>\n"
		"<div class=\"plots\" id=\"scaling\">\n";

	for (size_t first = 0, end = 0; first < run->benches; first = end) {
		const struct upmu_bench *family = &run->bench[first];
		size_t ran = 0, rated = 0;

		for (; end < run->benches && run->bench[end].family == family->family; end++) {
			const struct upmu_bench *b = &run->bench[end];

			if (b->reason)
				continue;
			ran++;
			if (b->items > 0 || b->bytes > 0)
				rated++;
		}
		if (ran < 2)
			continue;
		fputs(opening, out);
		opening = "";
		upmu_plot_scaling(out, family, end - first, false);
		if (rated == ran)
			upmu_plot_scaling(out, family, end - first, true);
	}
	if (!*opening)
		fputs("</div>\n", out);
}

int upmu_report_html(FILE *out, const void *data)
{
	const struct upmu_run *run = data;

	fputs(head, out);
	put_element(out, "title", basename(run->program));
	put_element(out, "h1", basename(run->program));
	put_context(out, run);
	put_notes(out, run);
	put_tables(out, run);
	put_scaling(out, run);
	fputs("<h2>Distributions</h2>\n<p>Samples by wall time per iteration. The line is the median, "
	      "and the band its 95% interval.</p>\n<div class=\"plots\" id=\"distributions\">\n",
	      out);
	for_each_bench(b, run) {
		if (!b->reason)
			upmu_plot_distribution(out, b);
	}
	fputs("</div>\n</html>\n", out);
	return 0;
}
