// SPDX-License-Identifier: MIT
/*
 * The evidence is one value a process. A whole comparison may raise a false alarm with a chance of
 * 5%, which its rows and its looks at the data share.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "change.h"
#include "format.h"
#include "judge.h"
#include "lib/macros.h"

#define ALPHA 0.05

const char *compare_verdict_name(const struct compare_row *row)
{
	static const char *const names[] = { "same",	"fewer",   "more",    "inconclusive",
					     "missing", "flagged", "partial", "incomparable" };

	if (row->time && row->verdict == VERDICT_LOWER)
		return "faster";
	return row->time && row->verdict == VERDICT_HIGHER ? "slower" : names[row->verdict];
}

static bool differ(const char *a, const char *b)
{
	return a && b && strcmp(a, b) != 0;
}

static bool has_modes(const struct compare_side *old, const struct compare_side *new,
		      const char *in_old, const char *in_new)
{
	return old->reset && new->reset && !strcmp(old->reset, in_old) &&
	       !strcmp(new->reset, in_new);
}

static void set_verdict(struct compare_row *row, enum compare_verdict verdict,
			struct upmu_word reason)
{
	row->verdict = verdict;
	row->reason = reason;
}

/* The same event under a filter that side @s has and the other lacks, or NULL. */
static const struct compare_series *other_filter(const struct compare_row *row, int s,
						 const char *metric)
{
	static const char *const filters[] = { ":u", ":k", ":uk", "" };
	const struct compare_series *twin = NULL;

	for (size_t i = 0; !twin && i < ARRAY_SIZE(filters); i++) {
		char *name = upmu_xasprintf("%.*s%s", (int)compare_event_length(metric), metric,
					    filters[i]);

		if (!compare_series_find(row->benchmark[!s], name))
			twin = compare_series_find(row->benchmark[s], name);
		free(name);
	}
	return twin;
}

/* A counter is shown in lower case, unless that would make two look alike. */
static struct compare_row *add_row(struct comparison *c, const struct compare_row *blank,
				   const struct compare_series *series)
{
	struct compare_row *row = APPEND(c->row, c->rows);
	bool lower = series->counter;

	*row = *blank;
	for (int s = OLD; s < SIDES; s++) {
		row->series[s] = compare_series_find(row->benchmark[s], series->name);
		lower &= !compare_has_namesake(row->benchmark[s], series);
	}
	row->name = series->name;
	row->metric = lower ? series->lower : series->name;
	row->time = series->time;
	return row;
}

static void add_rows(struct comparison *c, const struct compare_benchmark *old,
		     const struct compare_benchmark *new)
{
	const struct compare_row blank = { .label = old ? old->label : new->label,
					   .metric = "real_time",
					   .name = "real_time",
					   .benchmark = { old, new },
					   .value = { NAN, NAN },
					   .change = { NAN, NAN, NAN },
					   .time = true };
	size_t before = c->rows;

	for (size_t i = 0; old && i < old->count; i++) {
		struct compare_row *row = add_row(c, &blank, &old->series[i]);

		if (row->series[NEW])
			continue;
		row->series[NEW] = other_filter(row, NEW, row->name);
		if (row->series[NEW])
			set_verdict(row, VERDICT_INCOMPARABLE,
				    upmu_word("another filter: %s", row->series[NEW]->name));
	}
	for (size_t i = 0; new &&i < new->count; i++) {
		const struct compare_series *series = &new->series[i];
		bool shown = other_filter(&blank, OLD, series->name) &&
			     other_filter(&blank, NEW, series->name) == series;

		if (!shown && !compare_series_find(old, series->name))
			add_row(c, &blank, series);
	}
	if (c->rows == before)
		*APPEND(c->row, c->rows) = blank;
}

/* The runs in which the series has any of these flaws. */
static size_t count_flawed(const struct compare_series *series, unsigned int flaws)
{
	size_t count = 0;

	for (size_t i = 0; i < series->values; i++) {
		if (series->value[i].flaws & flaws)
			count++;
	}
	return count;
}

/* Sets the side's value. Returns why it cannot be judged, or else VERDICT_SAME. */
static enum compare_verdict weigh_side(struct compare_row *row, int s)
{
	const struct compare_series *series = row->series[s];
	size_t good = 0, all = 0;
	double *clean, *any;
	bool enough;

	if (!series)
		return VERDICT_MISSING;
	clean = upmu_xcalloc(series->values, sizeof(*clean));
	any = upmu_xcalloc(series->values, sizeof(*any));
	for (const struct compare_value *v = series->value; v < series->value + series->values;
	     v++) {
		if (compare_value_is_good(v))
			clean[good++] = v->value;
		if (!isnan(v->value))
			any[all++] = v->value;
	}
	enough = 2 * good >= row->benchmark[s]->runs;
	row->value[s] = enough ? upmu_stats_median(clean, good) : upmu_stats_median(any, all);
	free(clean);
	free(any);

	if (!enough)
		return count_flawed(series, FLAW_FLAGGED) ? VERDICT_FLAGGED : VERDICT_MISSING;
	/* The repetitions that did end well are not a fair sample. */
	if (row->benchmark[s]->failed)
		return VERDICT_FLAGGED;
	/* Work elsewhere was seen, so once is enough. Waiting in a few runs is a busy machine. */
	if (count_flawed(series, FLAW_ELSEWHERE) ||
	    2 * count_flawed(series, FLAW_WAITED) > series->values)
		return VERDICT_PARTIAL;
	return VERDICT_SAME;
}

static void weigh_row(struct compare_row *row, const struct comparison *c)
{
	enum compare_verdict old = weigh_side(row, OLD), new = weigh_side(row, NEW);

	if (new)
		set_verdict(row, new, upmu_word(old == new ? "in both" : "in NEW"));
	else if (old)
		set_verdict(row, old, upmu_word("in OLD"));
	else if (c->other_cpu || c->other_reset)
		set_verdict(row, VERDICT_INCOMPARABLE,
			    upmu_word("another %s", c->other_cpu ? "CPU model" : "--reset mode"));
	else if (c->one_trims && (count_flawed(row->series[OLD], FLAW_TRIMMED) ||
				  count_flawed(row->series[NEW], FLAW_TRIMMED)))
		set_verdict(row, VERDICT_INCOMPARABLE,
			    upmu_word("--reset light may add page faults"));
	else if (row->series[OLD]->time != row->series[NEW]->time)
		set_verdict(row, VERDICT_INCOMPARABLE, upmu_word("another unit"));
	row->change.center = compare_relative(row->value[NEW] - row->value[OLD], row->value[OLD]);
}

bool compare_chosen(const struct comparison *c, const char *benchmark)
{
	return !regexec(&c->options->filter, benchmark, 0, NULL, 0);
}

void compare_judge(struct comparison *c)
{
	const struct compare_side *old = &c->side[OLD], *new = &c->side[NEW];
	size_t tests = 0;

	/* Google Benchmark names no model, but other caches give another one away. */
	c->other_cpu = old->model && new->model ? differ(old->model, new->model) :
						  differ(old->caches, new->caches);
	c->one_trims =
		has_modes(old, new, "light", "cleanup") || has_modes(old, new, "cleanup", "light");
	c->other_reset = differ(old->reset, new->reset) && !c->one_trims;
	c->rows = 0;
	for (int s = OLD; s < SIDES; s++) {
		for (size_t i = 0; i < c->side[s].benchmarks; i++) {
			const struct compare_benchmark *b = &c->side[s].benchmark[i];

			if (compare_chosen(c, b->name) &&
			    (s == OLD || !compare_benchmark_find(old, b)))
				add_rows(c, s == OLD ? b : NULL, compare_benchmark_find(new, b));
		}
	}
	for (size_t i = 0; i < c->rows; i++) {
		weigh_row(&c->row[i], c);
		if (c->row[i].verdict < VERDICT_MISSING)
			tests++;
	}
	for (size_t i = 0; i < c->rows; i++) {
		if (c->row[i].verdict < VERDICT_MISSING)
			compare_change(&c->row[i], c->options, ALPHA / (double)tests / c->looks);
	}
}
