// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "change.h"

/* A mean that is this far above the medians is what a caller pays. */
#define RARE_COST_RATIO 1.1
/* A count with less slack than this shows a change of one. */
#define EXACT_SLACK 0.5

/* The runs that count as evidence; those of a pair have the same index. */
struct evidence {
	struct compare_value *run[SIDES];
	double *figure[SIDES]; /* of each run, by the latest reading */
	size_t count[SIDES];
	bool paired, time;
};

enum reading {
	READ_AS_GIVEN,
	READ_MEAN,
	READ_PER_ITERATION,
	READ_EITHER, /* as given or per iteration; nothing shows which is right */
};

struct estimate {
	double value[SIDES];
	struct upmu_interval change;
	bool steady; /* no run differs from another by more than interrupts explain */
	bool exact;
};

static void gather_evidence(struct evidence *e, const struct compare_row *row)
{
	for (int s = OLD; s < SIDES; s++) {
		const struct compare_series *own = row->series[s], *other = row->series[!s];
		const struct compare_value *partner = other->value;
		const struct compare_value *last = &other->value[other->values - 1];

		e->run[s] = upmu_xcalloc(own->values, sizeof(*e->run[s]));
		e->figure[s] = upmu_xcalloc(own->values, sizeof(double));
		for (const struct compare_value *v = own->value; v < own->value + own->values;
		     v++) {
			while (partner < last && partner->run < v->run)
				partner++;
			if (e->paired &&
			    (partner->run != v->run || !compare_value_is_good(partner)))
				continue;
			if (compare_value_is_good(v))
				e->run[s][e->count[s]++] = *v;
		}
	}
}

static double figure_of(const struct compare_value *run, enum reading reading)
{
	if (reading == READ_MEAN)
		return fmax(run->value, run->mean);
	return reading == READ_PER_ITERATION ? run->value / run->iterations : run->value;
}

static bool has_rare_cost(const struct evidence *e, int s)
{
	double medians = 0, means = 0;

	for (size_t i = 0; i < e->count[s]; i++) {
		medians += e->run[s][i].value;
		means += figure_of(&e->run[s][i], READ_MEAN);
	}
	return means > RARE_COST_RATIO * medians && medians >= 0;
}

/* The range of the figures of sides @from to @to, as a fraction of the largest. */
static double spread_of(const struct evidence *e, int from, int to, enum reading reading)
{
	double least = INFINITY, most = -INFINITY;

	for (int s = from; s <= to; s++) {
		for (size_t i = 0; i < e->count[s]; i++) {
			least = fmin(least, figure_of(&e->run[s][i], reading));
			most = fmax(most, figure_of(&e->run[s][i], reading));
		}
	}
	return least == most ? 0 : (most - least) / fmax(fabs(least), fabs(most));
}

/*
 * Google Benchmark does not say whether a counter is a total, and chooses the iterations anew in
 * each process. Where they differ, the reading that holds stiller is the right one. A rate rises with
 * the iterations too, but is no whole number.
 */
static enum reading counter_reading(const struct evidence *e)
{
	bool alike = true, known = true, whole = true, many;
	double given, each;

	for (int s = OLD; s < SIDES; s++) {
		for (const struct compare_value *v = e->run[s]; v < e->run[s] + e->count[s]; v++) {
			if (v->iterations == 0)
				return READ_AS_GIVEN;
			alike &= v->iterations == e->run[OLD]->iterations;
			known &= !isnan(v->iterations);
			whole &= v->value == round(v->value);
		}
	}
	if (alike || !spread_of(e, OLD, NEW, READ_AS_GIVEN))
		return READ_AS_GIVEN;
	if (!known)
		return READ_EITHER;
	if (!spread_of(e, OLD, NEW, READ_PER_ITERATION))
		return READ_PER_ITERATION;
	given = spread_of(e, OLD, OLD, READ_AS_GIVEN) + spread_of(e, NEW, NEW, READ_AS_GIVEN);
	each = spread_of(e, OLD, OLD, READ_PER_ITERATION) +
	       spread_of(e, NEW, NEW, READ_PER_ITERATION);
	/* Among a few runs, only perfect stillness is no accident. */
	many = e->count[OLD] + e->count[NEW] >= 10;
	if (2 * given < each && (many || !given))
		return READ_AS_GIVEN;
	if (2 * each < given && ((many && whole) || !each))
		return READ_PER_ITERATION;
	return READ_EITHER;
}

/* Counts compare by their minima, since interrupts only add. Returns false if they vary by more. */
static bool estimate_steady(struct estimate *result, const struct evidence *e)
{
	double least[SIDES], slack = 0, difference;

	for (int s = OLD; s < SIDES; s++) {
		size_t best = 0;

		for (size_t i = 0; i < e->count[s]; i++) {
			if (e->figure[s][i] < e->figure[s][best])
				best = i;
		}
		least[s] = e->figure[s][best];
		slack = fmax(slack, e->run[s][best].slack);
		for (size_t i = 0; i < e->count[s]; i++) {
			/* Processes that agree to the last digit show it as well as one says it. */
			if ((!e->run[s][i].exact && e->count[s] <= 2) ||
			    !(e->figure[s][i] - least[s] <= e->run[s][i].reach))
				return false;
		}
	}
	difference = fabs(least[NEW] - least[OLD]) > slack ? least[NEW] - least[OLD] : 0;
	*result = (struct estimate){ .value = { least[OLD], least[NEW] },
				     .steady = true,
				     .exact = slack < EXACT_SLACK };
	if (result->exact)
		slack = 0;
	result->change = (struct upmu_interval){ compare_relative(difference, least[OLD]),
						 compare_relative(difference - slack, least[OLD]),
						 compare_relative(difference + slack, least[OLD]) };
	return true;
}

static bool all_positive(const struct evidence *e)
{
	for (int s = OLD; s < SIDES; s++) {
		for (size_t i = 0; i < e->count[s]; i++) {
			if (!(e->figure[s][i] > 0))
				return false;
		}
	}
	return true;
}

/*
 * Noise multiplies, so the work is done on logarithms wherever they exist. But these, like ranks,
 * would play down a cost that only a few runs meet, so means are compared as they are.
 */
static struct upmu_interval estimate_noisy(struct evidence *e, double base, bool means,
					   double alpha)
{
	bool logarithms = !means && all_positive(e);
	struct upmu_interval d;

	for (int s = OLD; s < SIDES && logarithms; s++) {
		for (size_t i = 0; i < e->count[s]; i++)
			e->figure[s][i] = log(e->figure[s][i]);
	}
	if (e->paired && !means) {
		for (size_t i = 0; i < e->count[NEW]; i++)
			e->figure[NEW][i] -= e->figure[OLD][i];
		d = upmu_stats_paired(e->figure[NEW], e->count[NEW], alpha);
	} else {
		d = upmu_stats_unpaired(e->figure[OLD], e->count[OLD], e->figure[NEW],
					e->count[NEW], alpha);
	}
	if (logarithms)
		return (struct upmu_interval){ expm1(d.center), expm1(d.low), expm1(d.high) };
	return (struct upmu_interval){ compare_relative(d.center, base),
				       compare_relative(d.low, base),
				       compare_relative(d.high, base) };
}

static void read_figures(struct evidence *e, enum reading reading)
{
	for (int s = OLD; s < SIDES; s++) {
		for (size_t i = 0; i < e->count[s]; i++)
			e->figure[s][i] = figure_of(&e->run[s][i], reading);
	}
}

static struct estimate estimate_change(struct evidence *e, enum reading reading, double noise,
				       double alpha)
{
	struct estimate result = { 0 };
	struct upmu_interval *change = &result.change;
	bool means = reading == READ_MEAN;

	read_figures(e, reading);
	if (!e->time && !means && estimate_steady(&result, e))
		return result;
	for (int s = OLD; s < SIDES; s++)
		result.value[s] = means ? upmu_stats_mean(e->figure[s], e->count[s]) :
					  upmu_stats_median(e->figure[s], e->count[s]);
	/* The median has sorted the pairs apart. */
	read_figures(e, reading);
	*change = estimate_noisy(e, result.value[OLD], means, alpha);
	if (!isnan(noise)) {
		change->low = fmin(change->low, change->center - noise);
		change->high = fmax(change->high, change->center + noise);
	}
	return result;
}

/* Widens the interval to hold the other reading too. Unknown iterations make it unknown. */
static void cover_total(struct estimate *result, struct evidence *e, double noise, double alpha)
{
	struct estimate other = estimate_change(e, READ_PER_ITERATION, noise, alpha);
	struct upmu_interval *change = &result->change;
	bool unknown = isnan(change->low) || isnan(other.change.center) || isnan(other.change.low);

	change->low = unknown ? NAN : fmin(change->low, other.change.low);
	change->high = unknown ? NAN : fmax(change->high, other.change.high);
	result->steady = result->exact = false;
}

static void decide_verdict(struct compare_row *row, const struct compare_options *o, bool steady)
{
	const struct upmu_interval *change = &row->change;
	double threshold = row->exact ? 0 : o->threshold;
	bool real = change->low > 0 || change->high < 0;

	row->verdict = VERDICT_INCONCLUSIVE;
	if (isnan(change->low))
		row->reason = upmu_word(o->run ? "too few clean pairs" : "noise unknown");
	else if (real && fabs(change->center) > threshold)
		row->verdict = change->low > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
	/* Files were not made side by side, so they can show a change, but never that there is none. */
	else if (change->low >= -threshold && change->high <= threshold &&
		 (o->run || real || steady))
		row->verdict = VERDICT_SAME;
	else
		row->reason = upmu_word(real ? "near the threshold" : "within noise");
}

static void judge_evidence(struct compare_row *row, struct evidence *e,
			   const struct compare_options *o, double alpha)
{
	enum reading reading = counter_reading(e);
	struct estimate result;

	if (has_rare_cost(e, OLD) || has_rare_cost(e, NEW))
		reading = READ_MEAN;
	result = estimate_change(e, reading, o->noise, alpha);
	if (reading == READ_EITHER)
		cover_total(&result, e, o->noise, alpha);
	row->value[OLD] = result.value[OLD];
	row->value[NEW] = result.value[NEW];
	row->change = result.change;
	row->exact = result.exact;
	decide_verdict(row, o, result.steady);
	if (reading == READ_EITHER && row->verdict == VERDICT_INCONCLUSIVE)
		row->reason = upmu_word("may be a total");
	else if (reading == READ_PER_ITERATION && !*row->reason.text)
		row->reason = upmu_word("per iteration");
	else if (reading == READ_MEAN)
		row->reason = upmu_word("%s%sby the mean", row->reason.text,
					*row->reason.text ? ", " : "");
}

void compare_change(struct compare_row *row, const struct compare_options *o, double alpha)
{
	struct evidence e = { .paired = o->run, .time = row->time };

	gather_evidence(&e, row);
	if (e.count[OLD] && e.count[NEW]) {
		judge_evidence(row, &e, o, alpha);
	} else {
		row->change.center = NAN;
		decide_verdict(row, o, false);
	}
	for (int s = OLD; s < SIDES; s++) {
		free(e.run[s]);
		free(e.figure[s]);
	}
}
