// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>

#include <upmu.h>

#include "util/alloc.h"
#include "series.h"

/* So many clean points, or half of a shorter series, are enough to do without the others. */
#define ENOUGH_CLEAN 3
/* A core counts as slowed from this factor, but the calmest turns stay: an interval needs six. */
#define SLOWED 1.1
#define TURNS_KEPT 6
#define INTERRUPTS_SHARE 0.001
/* A slowed core does not make a sample this many times the median. */
#define SPIKE 2.5

bool upmu_summary_uses(const struct upmu_summary *summary, const struct upmu_point *point)
{
	return !isnan(point->value) && (summary->disturbed || !point->flags) &&
	       point->probe_ticks <= summary->most_probe_ticks;
}

/* The probe is timed in whole ticks, and on Arm it lasts only a few dozen. */
static double calm_limit(double least_probe_ticks)
{
	return SLOWED * least_probe_ticks + 1;
}

bool upmu_probe_is_calm(double probe_ticks, double least_probe_ticks)
{
	return probe_ticks <= calm_limit(least_probe_ticks);
}

/* The probe's time in the sixth calmest turn, among the points that the summary uses. */
static double sixth_calmest(const struct upmu_series *series, const struct upmu_summary *summary)
{
	double *calmest = upmu_xcalloc(series->count, sizeof(*calmest)), ticks = INFINITY;
	size_t turns = 0, last = 0;

	for (size_t i = 0; i < series->count; i++) {
		const struct upmu_point *p = &series->point[i];

		if (!upmu_summary_uses(summary, p))
			continue;
		if (!turns || last != p->turn)
			calmest[turns++] = p->probe_ticks;
		calmest[turns - 1] = fmin(calmest[turns - 1], p->probe_ticks);
		last = p->turn;
	}
	upmu_stats_sort(calmest, turns);
	if (turns >= TURNS_KEPT)
		ticks = calmest[TURNS_KEPT - 1];
	free(calmest);
	return ticks;
}

bool upmu_series_is_slowed(const struct upmu_series *series, double least_probe_ticks)
{
	const struct upmu_summary clean = { .most_probe_ticks = INFINITY };

	return sixth_calmest(series, &clean) > calm_limit(least_probe_ticks);
}

/*
 * The samples that hold a rare cost are the long ones, and so the likeliest to be disturbed. They
 * count here whether they were dropped or not, and the samples used stand for all the others.
 */
static double mean_with_spikes(const struct upmu_series *series, const struct upmu_summary *summary)
{
	double usual = 0, usuals = 0, spiked = 0, spikes = 0, known = 0;

	for (size_t i = 0; i < series->count; i++) {
		const struct upmu_point *p = &series->point[i];

		if (isnan(p->alone))
			continue;
		known++;
		if (p->alone > SPIKE * summary->median.center) {
			spiked += p->alone;
			spikes++;
		} else if (upmu_summary_uses(summary, p)) {
			usual += p->alone;
			usuals++;
		}
	}
	return (spiked + usual / fmax(usuals, 1) * (known - spikes)) / known;
}

/* Long loops that cost more than the samples have met what no sample did, so they stand alone. */
static double mean_with_rare(const struct upmu_series *series, const struct upmu_summary *summary)
{
	double mean = mean_with_spikes(series, summary), count = (double)series->count;

	if (!series->long_weight)
		return mean;
	return fmax(series->long_sum / series->long_weight,
		    (series->long_sum + mean * count) / (series->long_weight + count));
}

void upmu_series_summarize(const struct upmu_series *series, double least_probe_ticks,
			   struct upmu_summary *summary)
{
	struct upmu_summary s = { .sorted = upmu_xcalloc(series->count, sizeof(double)),
				  .most_probe_ticks = INFINITY };
	const struct upmu_point *last = NULL;
	size_t clean = 0;

	for (size_t i = 0; i < series->count; i++) {
		if (upmu_summary_uses(&s, &series->point[i]))
			clean++;
		s.flags |= series->point[i].flags;
	}
	s.disturbed = clean < ENOUGH_CLEAN && 2 * clean < series->count;
	s.most_probe_ticks = fmax(calm_limit(least_probe_ticks), sixth_calmest(series, &s));
	for (size_t i = 0; i < series->count; i++) {
		const struct upmu_point *point = &series->point[i];

		if (point->probe_ticks > s.most_probe_ticks)
			s.flags |= POINT_SLOWED;
		if (!upmu_summary_uses(&s, point))
			continue;
		if (!last || last->turn != point->turn)
			s.turns++;
		s.sorted[s.used++] = point->value;
		last = point;
	}
	upmu_stats_sort(s.sorted, s.used);
	s.dropped = series->count - s.used;
	s.median = upmu_stats_median_interval(s.sorted, s.used, s.turns);
	s.min = upmu_stats_quantile(s.sorted, s.used, 0);
	s.mean =
		series->holds_rare ? mean_with_rare(series, &s) : upmu_stats_mean(s.sorted, s.used);
	/* An interrupt adds a count on many CPUs, and never takes one away. More is the body's own. */
	s.exact = !series->inexact && s.used >= 2 && s.min == s.sorted[3 * s.used / 4] &&
		  s.mean - s.min <= INTERRUPTS_SHARE * s.min;
	free(summary->sorted);
	*summary = s;
}

double upmu_summary_error(const struct upmu_summary *summary)
{
	const struct upmu_interval *m = &summary->median;

	if (m->low == m->high)
		return 0;
	return fmax(m->high - m->center, m->center - m->low) / m->center;
}

const char *upmu_point_flag_name(uint32_t flag)
{
	if (flag == POINT_STOLEN)
		return "stolen";
	if (flag == POINT_SLOWED)
		return "slowed";
	return upmu_flag_name(flag) ? upmu_flag_name(flag) : "unknown";
}
