// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>

#include <upmu.h>

#include "alloc.h"
#include "series.h"

/* So many clean points, or half of a shorter series, are enough to do without the others. */
#define ENOUGH_CLEAN 3

bool upmu_summary_uses(const struct upmu_summary *summary, const struct upmu_point *point)
{
	return !isnan(point->value) && (summary->disturbed || !point->flags);
}

void upmu_series_summarize(const struct upmu_series *series, struct upmu_summary *summary)
{
	struct upmu_summary s = { .sorted = upmu_zeroed(series->count, sizeof(double)) };
	const struct upmu_point *last = NULL;
	size_t clean = 0;

	for (size_t i = 0; i < series->count; i++) {
		clean += upmu_summary_uses(&s, &series->point[i]);
		s.flags |= series->point[i].flags;
	}
	s.disturbed = clean < ENOUGH_CLEAN && 2 * clean < series->count;
	for (size_t i = 0; i < series->count; i++) {
		const struct upmu_point *point = &series->point[i];

		if (!upmu_summary_uses(&s, point))
			continue;
		s.turns += !last || last->turn != point->turn;
		s.sorted[s.used++] = point->value;
		last = point;
	}
	upmu_stats_sort(s.sorted, s.used);
	s.dropped = series->count - s.used;
	s.median = upmu_stats_median_interval(s.sorted, s.used, s.turns);
	s.min = upmu_stats_quantile(s.sorted, s.used, 0);
	s.mean = upmu_stats_mean(s.sorted, s.used);
	/* An interrupt adds a count on many CPUs, and never takes one away. */
	s.exact = s.used >= 2 && s.min == s.sorted[3 * s.used / 4];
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
	const char *name = flag == POINT_STOLEN ? "stolen" : upmu_flag_name(flag);

	return name ? name : "unknown";
}
