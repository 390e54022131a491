// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>

#include "alloc.h"
#include "stats.h"

static int ascending(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	if (x < y)
		return -1;
	return x > y ? 1 : 0;
}

void upmu_stats_sort(double *values, size_t count)
{
	if (count)
		qsort(values, count, sizeof(*values), ascending);
}

double upmu_stats_quantile(const double *sorted, size_t count, double fraction)
{
	double place = fraction * ((double)count - 1);
	size_t below;

	if (!count)
		return NAN;
	below = (size_t)place;
	if (below + 1 >= count)
		return sorted[count - 1];
	return sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below]);
}

double upmu_stats_median(double *values, size_t count)
{
	upmu_stats_sort(values, count);
	return upmu_stats_quantile(values, count, 0.5);
}

double upmu_stats_mean(const double *values, size_t count)
{
	double sum = 0;

	/* Summing distances from the first keeps the mean of equal values exact. */
	for (size_t i = 0; i < count; i++)
		sum += values[i] - values[0];
	return count ? values[0] + sum / (double)count : NAN;
}

/* The highest rank, from 1, that is below the median of n values with a chance of 97.5%; or 0. */
static size_t lower_rank(size_t count)
{
	double n = (double)count, log_term = -n * M_LN2, tail = exp(log_term);
	size_t rank = 0;

	while (tail <= 0.025) {
		rank++;
		log_term += log((n - (double)rank + 1) / (double)rank);
		tail += exp(log_term);
	}
	return rank;
}

struct upmu_interval upmu_stats_median_interval(const double *sorted, size_t count, size_t groups)
{
	struct upmu_interval result = { upmu_stats_quantile(sorted, count, 0.5), NAN, NAN };
	size_t rank = lower_rank(groups);

	if (rank) {
		double fraction = (double)(rank - 1) / (double)(groups - 1);

		result.low = upmu_stats_quantile(sorted, count, fraction);
		result.high = upmu_stats_quantile(sorted, count, 1 - fraction);
	}
	return result;
}

/* The chance that |T| > x, by the finite series for whole degrees of freedom; 0 is the normal. */
static double two_tails(double x, unsigned int freedom)
{
	double angle, term, sum = 0;

	if (!freedom)
		return erfc(x / M_SQRT2);
	angle = atan(x / sqrt(freedom));
	term = freedom % 2 ? cos(angle) : 1;
	for (unsigned int power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
	}
	return 1 - (freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum);
}

double upmu_stats_student_bound(double alpha, unsigned int freedom)
{
	double low = 0, high = 1e9;

	for (int i = 0; i < 64; i++) {
		double middle = (low + high) / 2;

		if (two_tails(middle, freedom) > alpha)
			low = middle;
		else
			high = middle;
	}
	return high;
}

double upmu_stats_normal_bound(double alpha)
{
	return upmu_stats_student_bound(alpha, 0);
}

struct upmu_interval upmu_stats_paired(const double *differences, size_t count, double alpha)
{
	struct upmu_interval result = { NAN, NAN, NAN };
	double n = (double)count, deviation = sqrt(n * (n + 1) * (2 * n + 1) / 24), outside;
	double *averages = upmu_xcalloc(count * (count + 1) / 2, sizeof(*averages));
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		for (size_t j = i; j < count; j++)
			averages[total++] = (differences[i] + differences[j]) / 2;
	}
	result.center = upmu_stats_median(averages, total);
	/* The normal curve has the heavier tails, so the interval errs on the wide side. */
	outside = floor((double)total / 2 - upmu_stats_normal_bound(alpha) * deviation - 0.5);
	if (outside >= 0) {
		result.low = averages[(size_t)outside];
		result.high = averages[total - 1 - (size_t)outside];
	}
	free(averages);
	return result;
}

static double variance(const double *values, size_t count)
{
	double mean = upmu_stats_mean(values, count), sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (values[i] - mean) * (values[i] - mean);
	return sum / ((double)count - 1);
}

struct upmu_interval upmu_stats_unpaired(const double *a, size_t a_count, const double *b,
					 size_t b_count, double alpha)
{
	double center = upmu_stats_mean(b, b_count) - upmu_stats_mean(a, a_count);
	double m = (double)a_count, n = (double)b_count, freedom = m + n - 2, x, y, reach;

	if (!a_count || !b_count || freedom < 1)
		return (struct upmu_interval){ center, NAN, NAN };
	x = (m > 1 ? variance(a, a_count) : variance(b, b_count)) / m;
	y = (n > 1 ? variance(b, b_count) : variance(a, a_count)) / n;
	if (m > 1 && n > 1 && x + y > 0)
		freedom = (x + y) * (x + y) / (x * x / (m - 1) + y * y / (n - 1));
	reach = upmu_stats_student_bound(alpha, (unsigned int)(freedom + 1e-9)) * sqrt(x + y);
	return (struct upmu_interval){ center, center - reach, center + reach };
}
