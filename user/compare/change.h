/* SPDX-License-Identifier: MIT */
/* How far a metric moved, and how sure that is. */
#ifndef UPMU_COMPARE_CHANGE_H
#define UPMU_COMPARE_CHANGE_H

#include <math.h>

#include "compare.h"

/*
 * Sets the values, change and verdict of a row for which both sides have figures to trust. @alpha
 * is the chance that its interval may miss.
 */
void compare_change(struct compare_row *row, const struct compare_options *options, double alpha);

static inline double compare_relative(double difference, double base)
{
	return difference == 0 ? 0 : difference / fabs(base);
}

static inline bool compare_value_is_good(const struct compare_value *value)
{
	return !isnan(value->value) && !(value->flaws & FLAW_FLAGGED);
}

#endif
