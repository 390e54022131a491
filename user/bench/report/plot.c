// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "plot.h"
#include "util/text.h"

#define WIDTH 380
#define BINS 40
#define MOST_LABELS 6

/* Maps values from low to high onto the picture, from start to end. */
struct plot_axis {
	double low, high, start, end;
	bool logarithmic;
};

struct plot_dot {
	const struct upmu_bench *b;
	struct upmu_interval y;
};

static double place_on(const struct plot_axis *a, double value)
{
	double share = a->logarithmic ? log(value / a->low) / log(a->high / a->low) :
					(value - a->low) / (a->high - a->low);

	return a->start + fmin(fmax(share, 0), 1) * (a->end - a->start);
}

static void open_figure(FILE *out, const char *name, const char *detail, int height)
{
	fputs("<figure><figcaption><b>", out);
	upmu_put_html(out, name);
	fprintf(out, "</b><span>%s</span></figcaption>\n", detail);
	fprintf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", WIDTH, height);
	upmu_put_html(out, name);
	fprintf(out, ": %s\">\n", detail);
}

static void put_line(FILE *out, const char *class, double x1, double y1, double x2, double y2)
{
	fprintf(out, "<line class=\"%s\" x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\"/>\n",
		class, x1, y1, x2, y2);
}

static void put_box(FILE *out, const char *class, double x, double y, double width, double height)
{
	fprintf(out, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>\n",
		class, x, y, width, height);
}

static void put_label(FILE *out, const char *anchor, double x, double y, struct upmu_word label)
{
	fprintf(out, "<text text-anchor=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>\n", anchor, x, y,
		label.text);
}

/* Leaves off a far tail, which would squeeze all the other samples into one bar. */
static struct plot_axis sample_axis(const struct upmu_summary *s)
{
	double lower = upmu_stats_quantile(s->sorted, s->used, 0.25);
	double upper = upmu_stats_quantile(s->sorted, s->used, 0.75);
	double high = fmin(s->sorted[s->used - 1], upper + fmax(4 * (upper - lower), upper / 50));
	double margin = fmax((high - s->min) / BINS, fmax(high / 500, 1e-3));

	return (struct plot_axis){ fmax(s->min - margin, 0), high + margin, 2, WIDTH - 2, false };
}

void upmu_plot_distribution(FILE *out, const struct upmu_bench *b)
{
	const struct upmu_summary *s = &b->summary[METRIC_WALL];
	const struct plot_axis x = sample_axis(s);
	const double top = 4, base = 96, bar = (x.end - x.start) / BINS;
	int bin[BINS] = { 0 }, tallest = 1, beyond = 0, unit = b->run->options.unit;

	for (size_t i = 0; i < s->used; i++) {
		int n = (int)fmin((place_on(&x, s->sorted[i]) - x.start) / bar, BINS - 1);

		if (s->sorted[i] > x.high)
			beyond++;
		else if (++bin[n] > tallest)
			tallest = bin[n];
	}
	open_figure(out, b->name,
		    upmu_word("median %s%s; %zu samples%s%s",
			      upmu_format_time(s->median.center, unit).text,
			      upmu_marks_of_metric(b, METRIC_WALL) ? "*" : "", s->used,
			      s->disturbed ? ", disturbed" : "",
			      beyond ? upmu_word(", %d off the scale", beyond).text : "")
			    .text,
		    116);
	if (!isnan(s->median.low))
		put_box(out, "band", place_on(&x, s->median.low), top,
			place_on(&x, s->median.high) - place_on(&x, s->median.low), base - top);
	for (int n = 0; n < BINS; n++) {
		double height = fmax((base - top) * bin[n] / tallest, 1.5);

		if (bin[n])
			put_box(out, "data", x.start + n * bar, base - height, bar - 1, height);
	}
	put_line(out, "rule", x.start, base, x.end, base);
	put_line(out, "median", place_on(&x, s->median.center), 0, place_on(&x, s->median.center),
		 base + 3);
	put_label(out, "start", x.start, base + 15, upmu_format_time(x.low, unit));
	put_label(out, "middle", WIDTH / 2.0, base + 15,
		  upmu_format_time((x.low + x.high) / 2, unit));
	put_label(out, "end", x.end, base + 15, upmu_format_time(x.high, unit));
	fputs("</svg></figure>\n", out);
}

static int by_argument(const void *a, const void *b)
{
	int64_t x = ((const struct plot_dot *)a)->b->arg, y = ((const struct plot_dot *)b)->b->arg;

	if (x < y)
		return -1;
	return x > y ? 1 : 0;
}

static double amount_of(const struct upmu_bench *b)
{
	return b->items > 0 ? b->items : b->bytes;
}

static size_t make_dots(struct plot_dot *dots, const struct upmu_bench *first, size_t count,
			bool per_item)
{
	size_t made = 0;

	for (const struct upmu_bench *b = first; b < first + count; b++) {
		const struct upmu_interval *m = &b->summary[METRIC_WALL].median;
		double share = per_item ? amount_of(b) : 1;

		/* With no interval, fmin() and fmax() pass over its NaN. */
		if (!b->reason)
			dots[made++] = (struct plot_dot){ b,
							  { m->center / share,
							    fmin(m->low, m->center) / share,
							    fmax(m->high, m->center) / share } };
	}
	qsort(dots, made, sizeof(*dots), by_argument);
	return made;
}

/* Ends the axis at round numbers, and returns the step between its labels, or their factor. */
static double fit_time_axis(struct plot_axis *y, const struct plot_dot *dots, size_t count)
{
	double low = INFINITY, high = 1e-6, step;

	for (size_t i = 0; i < count; i++) {
		low = fmin(low, dots[i].y.center);
		high = fmax(high, dots[i].y.high);
	}
	y->logarithmic = low > 0 && high > 20 * low;
	if (y->logarithmic) {
		y->low = pow(10, floor(log10(low)));
		step = pow(10, ceil(log10(high / y->low) / MOST_LABELS));
		y->high = y->low * pow(step, ceil(log(high / y->low) / log(step)));
		return step;
	}
	step = pow(10, floor(log10(high)));
	if (high > 5 * step)
		step *= 2;
	else if (high <= 2 * step)
		step /= 2;
	y->low = 0;
	y->high = step * ceil(high / step);
	return step;
}

static void put_time_labels(FILE *out, const struct plot_axis *x, const struct plot_axis *y,
			    double step, int unit)
{
	for (int i = 0; i <= MOST_LABELS; i++) {
		double value = y->logarithmic ? y->low * pow(step, i) : step * i;
		double largest = y->logarithmic ? value * 1.001 : y->high;
		int own = unit < 0 ? upmu_format_unit(largest) : unit;

		if (value > y->high * 1.001)
			break;
		put_line(out, "rule", x->start - 6, place_on(y, value), x->end + 6,
			 place_on(y, value));
		put_label(out, "end", x->start - 10, place_on(y, value) + 4,
			  upmu_word("%g %s", upmu_ns_to(value, own), upmu_unit_name(own)));
	}
}

static struct upmu_word argument_label(int64_t arg)
{
	static const char *const prefixes[] = { "", "Ki", "Mi", "Gi" };
	int prefix = 0;

	for (; arg && arg % 1024 == 0 && prefix < 3; prefix++)
		arg /= 1024;
	return upmu_word("%" PRId64 "%s", arg, prefixes[prefix]);
}

static void put_dots(FILE *out, const struct plot_axis *x, const struct plot_axis *y,
		     const struct plot_dot *dots, size_t count)
{
	double labelled = -INFINITY;

	for (size_t i = 0; i < count; i++) {
		const struct plot_dot *dot = &dots[i];
		double at = place_on(x, (double)dot->b->arg), height = place_on(y, dot->y.center);

		if (i)
			put_line(out, "line", place_on(x, (double)dot[-1].b->arg),
				 place_on(y, dot[-1].y.center), at, height);
		put_line(out, "median", at, place_on(y, dot->y.low), at, place_on(y, dot->y.high));
		fprintf(out,
			"<circle class=\"data\" cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>%" PRId64
			": %s%s</title></circle>\n",
			at, height, dot->b->arg,
			upmu_format_time(dot->y.center, dot->b->run->options.unit).text,
			upmu_marks_of_metric(dot->b, METRIC_WALL) ? "*" : "");
		if (at - labelled >= (x->end - x->start) / (MOST_LABELS + 1)) {
			put_label(out, "middle", at, y->start + 17, argument_label(dot->b->arg));
			labelled = at;
		}
	}
}

void upmu_plot_scaling(FILE *out, const struct upmu_bench *first, size_t count, bool per_item)
{
	struct plot_dot *dots = upmu_xcalloc(count, sizeof(*dots));
	size_t made = make_dots(dots, first, count, per_item);
	struct plot_axis x = { (double)dots[0].b->arg, (double)dots[made - 1].b->arg, 72,
			       WIDTH - 26, false };
	struct plot_axis y = { .start = 186, .end = 10 };
	double step = fit_time_axis(&y, dots, made);
	const char *item = dots[0].b->items > 0 ? "item" : "byte";

	x.logarithmic = x.low > 0 && x.high >= 16 * x.low;
	open_figure(out, first->family->name,
		    upmu_word("time per %s, by argument%s", per_item ? item : "iteration",
			      x.logarithmic ? " (log scale)" : "")
			    .text,
		    210);
	put_time_labels(out, &x, &y, step, first->run->options.unit);
	put_dots(out, &x, &y, dots, made);
	fputs("</svg></figure>\n", out);
	free(dots);
}
