/* SPDX-License-Identifier: MIT */
/* Statistics, as pure functions. An alpha is the chance that a two-sided interval misses. */
#ifndef UPMU_UTIL_STATS_H
#define UPMU_UTIL_STATS_H

#include <stddef.h>

/* Bounds that the data cannot give are NaN. */
struct upmu_interval {
	double center, low, high;
};

void upmu_stats_sort(double *values, size_t count);
/* Of sorted values, interpolated; NaN if there are none. */
double upmu_stats_quantile(const double *sorted, size_t count, double fraction);
/* Sorts the values. */
double upmu_stats_median(double *values, size_t count);
double upmu_stats_mean(const double *values, size_t count);

/*
 * The median with a 95% interval from order statistics. The values came in groups, within which
 * they may be as alike as copies, so only the groups count as evidence.
 */
struct upmu_interval upmu_stats_median_interval(const double *sorted, size_t count, size_t groups);
/* The centre of differences that are symmetric around it (Hodges-Lehmann, Wilcoxon's interval). */
struct upmu_interval upmu_stats_paired(const double *differences, size_t count, double alpha);
/* The mean of b less that of a (Welch). A side with one value borrows the other's variance. */
struct upmu_interval upmu_stats_unpaired(const double *a, size_t a_count, const double *b,
					 size_t b_count, double alpha);

/* The x for which |X| > x has the chance alpha. */
double upmu_stats_normal_bound(double alpha);
double upmu_stats_student_bound(double alpha, unsigned int freedom);

#endif
