// SPDX-License-Identifier: MIT
/*
 * The evidence is one value a process. A whole comparison may raise a false alarm with a chance of
 * 5%, which its rows and its looks at the data share.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "judge.h"

#define ALPHA 0.05

static const char *const side_names[] = { "OLD", "NEW" };

/* The values of a row that count as evidence; those of a pair have the same index. */
struct evidence {
	double *value[SIDES];
	size_t count[SIDES];
	bool exact, positive;
};

const char *compare_verdict_name(const struct compare_row *row)
{
	static const char *const names[] = { "same",	"fewer",   "more",	  "inconclusive",
					     "missing", "flagged", "incomparable" };

	if (row->time && row->verdict == VERDICT_LOWER)
		return "faster";
	return row->time && row->verdict == VERDICT_HIGHER ? "slower" : names[row->verdict];
}

static bool differ(const char *a, const char *b)
{
	return a && b && strcmp(a, b) != 0;
}

static const struct compare_series *series_at(const struct compare_side *side,
					      const char *benchmark, const char *metric)
{
	const json_t *place = json_object_get(json_object_get(side->index, benchmark), metric);

	return place ? &side->series[json_integer_value(place)] : NULL;
}

/* The same event under a filter that this side has and the other lacks, or NULL. */
static const char *other_filter(const struct comparison *c, int side, const char *benchmark,
				const char *metric)
{
	size_t length = strcspn(metric, ":");
	const char *key;
	json_t *place;

	json_object_foreach(json_object_get(c->side[side].index, benchmark), key, place) {
		if (strcspn(key, ":") == length && !strncmp(key, metric, length) &&
		    !series_at(&c->side[!side], benchmark, key))
			return key;
	}
	return NULL;
}

static void rule(struct compare_row *row, enum compare_verdict verdict, struct upmu_word reason)
{
	row->verdict = verdict;
	row->reason = reason;
}

static struct compare_row *add_row(struct comparison *c, const char *benchmark, const char *metric)
{
	struct compare_row *row = APPEND(c->row, c->rows);

	*row = (struct compare_row){ .benchmark = benchmark,
				     .metric = metric,
				     .value = { NAN, NAN },
				     .change = { NAN, NAN, NAN } };
	for (int s = OLD; s < SIDES; s++) {
		row->series[s] = series_at(&c->side[s], benchmark, metric);
		row->time |= row->series[s] && row->series[s]->time;
	}
	return row;
}

static void add_rows(struct comparison *c, const char *benchmark)
{
	size_t before = c->rows;
	const char *metric, *twin;
	json_t *place;

	json_object_foreach(json_object_get(c->side[OLD].index, benchmark), metric, place) {
		struct compare_row *row = add_row(c, benchmark, metric);

		twin = row->series[NEW] ? NULL : other_filter(c, NEW, benchmark, metric);
		if (twin) {
			row->series[NEW] = series_at(&c->side[NEW], benchmark, twin);
			rule(row, VERDICT_INCOMPARABLE, upmu_word("another filter: %s", twin));
		}
	}
	json_object_foreach(json_object_get(c->side[NEW].index, benchmark), metric, place) {
		if (!series_at(&c->side[OLD], benchmark, metric) &&
		    !other_filter(c, OLD, benchmark, metric))
			add_row(c, benchmark, metric);
	}
	if (c->rows == before)
		add_row(c, benchmark, "real_time")->time = true;
}

static bool is_good(const struct compare_series *series, size_t run)
{
	return series && !isnan(series->run[run].value) && !series->run[run].flagged;
}

/* Sets the side's value, and the verdict if too little of it can be trusted. */
static void weigh_side(struct compare_row *row, int s)
{
	const struct compare_series *series = row->series[s];
	size_t runs = series ? series->runs : 0, good = 0, flagged = 0, count = 0;
	double *values = upmu_xcalloc(runs, sizeof(*values));
	bool enough;

	for (size_t i = 0; i < runs; i++) {
		good += is_good(series, i);
		flagged += series->run[i].flagged;
	}
	enough = good && 2 * good >= runs;
	for (size_t i = 0; i < runs; i++) {
		if (enough ? is_good(series, i) : !isnan(series->run[i].value))
			values[count++] = series->run[i].value;
	}
	row->value[s] = upmu_stats_median(values, count);
	free(values);
	if (!enough && row->verdict == (flagged ? VERDICT_FLAGGED : VERDICT_MISSING))
		row->reason = upmu_word("in both");
	else if (!enough)
		rule(row, flagged ? VERDICT_FLAGGED : VERDICT_MISSING,
		     upmu_word("in %s", side_names[s]));
}

static struct evidence gather(const struct compare_row *row, bool paired)
{
	struct evidence e = { .exact = true, .positive = true };

	for (int s = OLD; s < SIDES; s++) {
		const struct compare_series *series = row->series[s];

		e.value[s] = upmu_xcalloc(series->runs, sizeof(double));
		for (size_t i = 0; i < series->runs; i++) {
			const struct compare_value *run = &series->run[i];

			if (!is_good(series, i) || (paired && !is_good(row->series[!s], i)))
				continue;
			e.value[s][e.count[s]++] = run->value;
			/* Processes that agree to the last digit show it as well as one says it. */
			e.exact &= (run->exact || series->runs > 2) && run->value == row->value[s];
			e.positive &= run->value > 0;
		}
	}
	e.exact &= !row->time && e.count[OLD] && e.count[NEW];
	return e;
}

static double relative(double difference, double base)
{
	return difference == 0 ? 0 : difference / fabs(base);
}

/* Noise multiplies, so the work is done on logarithms wherever they exist. */
static struct upmu_interval estimate(struct evidence *e, double base, bool paired, double alpha)
{
	struct upmu_interval d;

	for (int s = OLD; s < SIDES && e->positive; s++) {
		for (size_t i = 0; i < e->count[s]; i++)
			e->value[s][i] = log(e->value[s][i]);
	}
	if (paired) {
		for (size_t i = 0; i < e->count[NEW]; i++)
			e->value[NEW][i] -= e->value[OLD][i];
		d = upmu_stats_paired(e->value[NEW], e->count[NEW], alpha);
	} else {
		d = upmu_stats_unpaired(e->value[OLD], e->count[OLD], e->value[NEW], e->count[NEW],
					alpha);
	}
	if (e->positive)
		return (struct upmu_interval){ expm1(d.center), expm1(d.low), expm1(d.high) };
	return (struct upmu_interval){ relative(d.center, base), relative(d.low, base),
				       relative(d.high, base) };
}

static void decide(struct compare_row *row, const struct compare_options *o)
{
	const struct upmu_interval *change = &row->change;
	double threshold = row->exact ? 0 : o->threshold;
	bool real = change->low > 0 || change->high < 0;

	if (isnan(change->low))
		rule(row, VERDICT_INCONCLUSIVE,
		     upmu_word(o->run ? "too few clean pairs" : "noise unknown"));
	else if (real && fabs(change->center) > threshold)
		row->verdict = change->low > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
	/* Files were not made side by side, so they can show a change, but never that there is none. */
	else if (change->low >= -threshold && change->high <= threshold &&
		 (o->run || real || row->exact))
		row->verdict = VERDICT_SAME;
	else
		rule(row, VERDICT_INCONCLUSIVE,
		     upmu_word(real ? "near the threshold" : "within noise"));
}

static void judge_row(struct compare_row *row, const struct compare_options *o, double alpha)
{
	struct evidence e = gather(row, o->run);
	struct upmu_interval *change = &row->change;

	row->exact = e.exact;
	if (e.exact)
		change->low = change->high = change->center;
	else
		*change = estimate(&e, row->value[OLD], o->run, alpha);
	if (!e.exact && !isnan(o->noise)) {
		change->low = fmin(change->low, change->center - o->noise);
		change->high = fmax(change->high, change->center + o->noise);
	}
	decide(row, o);
	free(e.value[OLD]);
	free(e.value[NEW]);
}

void compare_judge(struct comparison *c)
{
	const struct compare_side *old = &c->side[OLD], *new = &c->side[NEW];
	const char *benchmark;
	size_t tests = 0;
	json_t *metrics;

	/* Google Benchmark names no model, but other caches give another one away. */
	c->other_cpu = old->model && new->model ? differ(old->model, new->model) :
						  differ(old->caches, new->caches);
	c->other_reset = differ(old->reset, new->reset);
	c->rows = 0;
	for (int s = OLD; s < SIDES; s++) {
		json_object_foreach(c->side[s].index, benchmark, metrics) {
			if (!regexec(&c->options->filter, benchmark, 0, NULL, 0) &&
			    (s == OLD || !json_object_get(c->side[OLD].index, benchmark)))
				add_rows(c, benchmark);
		}
	}
	for (size_t i = 0; i < c->rows; i++) {
		struct compare_row *row = &c->row[i];

		if (c->other_cpu || c->other_reset)
			rule(row, VERDICT_INCOMPARABLE,
			     upmu_word("another %s", c->other_cpu ? "CPU model" : "--reset mode"));
		weigh_side(row, OLD);
		weigh_side(row, NEW);
		row->change.center = relative(row->value[NEW] - row->value[OLD], row->value[OLD]);
		tests += row->verdict < VERDICT_MISSING;
	}
	for (size_t i = 0; i < c->rows; i++) {
		if (c->row[i].verdict < VERDICT_MISSING)
			judge_row(&c->row[i], c->options, ALPHA / (double)tests / c->looks);
	}
}
