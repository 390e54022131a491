/* SPDX-License-Identifier: MIT */
/* The samples of one metric of one benchmark, and what they come to. */
#ifndef UPMU_BENCH_SERIES_H
#define UPMU_BENCH_SERIES_H

#include <stdbool.h>
#include <stdint.h>

#include "util/stats.h"

/* Beside the UPMU_F_* flags: the thread was runnable, but a hypervisor or interrupt had the CPU. */
#define POINT_STOLEN 0x80000000U
/* In a summary only: points were dropped for their probe. */
#define POINT_SLOWED 0x40000000U

struct upmu_point {
	double value; /* per iteration; NaN if it could not be counted */
	double alone; /* the same, less the time that other programs took; NaN if not known */
	double probe_ticks; /* what a fixed piece of work took beside the sample; see measure.c */
	uint32_t turn;
	uint32_t flags; /* why it is to be dropped, or 0 */
};

struct upmu_series {
	struct upmu_point *point;
	size_t count;
	/* Long loops: the sum of their values, each times its weight, which is its length in samples. */
	double long_sum, long_weight;
	bool holds_rare; /* the mean is to take in the long loops, and dropped points that stand out */
	bool inexact; /* the values hold counts that are not the body's, however alike they are */
};

struct upmu_summary {
	struct upmu_interval median;
	double min, mean;
	double most_probe_ticks; /* of the points used */
	double *sorted; /* the values used */
	size_t used, dropped, turns;
	uint32_t flags; /* of all points */
	bool disturbed; /* too few points were clean, so the flagged ones were used too */
	bool exact; /* the values do not vary */
};

/*
 * least_probe_ticks is that of the core at its best. Frees what the summary held before, so it starts
 * zeroed.
 */
void upmu_series_summarize(const struct upmu_series *series, double least_probe_ticks,
			   struct upmu_summary *summary);
bool upmu_probe_is_calm(double probe_ticks, double least_probe_ticks);
/* Too few turns have a clean point from a core at its best for an interval. */
bool upmu_series_is_slowed(const struct upmu_series *series, double least_probe_ticks);
bool upmu_summary_uses(const struct upmu_summary *summary, const struct upmu_point *point);
/* The interval's larger side, as a fraction of the median; NaN if there is no interval. */
double upmu_summary_error(const struct upmu_summary *summary);
/* The name of one flag of a point. */
const char *upmu_point_flag_name(uint32_t flag);

#endif
