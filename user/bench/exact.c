// SPDX-License-Identifier: MIT
#include <math.h>
#include <time.h>

#include "call.h"
#include "exact.h"

/* Loading the constants of a loop takes no more than this. */
#define MOST_ENTRY 64
/* Beyond this an iteration has so many instructions that a few more are not worth any calls. */
#define LONGEST_FOR_ENTRY_NS 20e6
/* A short call may meet an interrupt; where that counts, one in each of many tries is unlikely. */
#define TRIES 2
#define TRIES_WITH_INTERRUPTS 12
/* A call that lasts up to this share of the timer's period often has no interrupt. */
#define QUIET_TICKS 0.6
/* Devices and other CPUs interrupt too. */
#define INTERRUPTS_IN_TICK 3
#define INTERRUPTS_ANYWAY 4

/* If every iteration counts k and the entry e, n iterations count n * k + e. */
double upmu_exact_entry(double batch_total, double slack, uint64_t batch,
			const double totals[ENTRY_CALLS])
{
	double each = totals[1] - totals[0], entry = totals[0] - each;
	double excess = batch_total - ((double)batch * each + entry);

	if (totals[2] == 3 * each + entry && excess >= 0 && excess <= slack &&
	    fabs(entry) <= MOST_ENTRY)
		return entry;
	return NAN;
}

void upmu_exact_level(struct upmu_series *series, uint64_t batch, double entry, double least,
		      double slack)
{
	for (size_t i = 0; i < series->count; i++) {
		struct upmu_point *point = &series->point[i];
		double total = round(point->value * (double)batch) - entry;

		if (isnan(total))
			continue;
		if (total > least && total <= least + slack)
			total = least;
		point->value = point->alone = fmax(total, 0) / (double)batch;
	}
}

/* How many of the timer's periods so many iterations last. */
static double ticks_in(const struct upmu_bench *b, uint64_t iterations)
{
	struct timespec tick = { .tv_nsec = 1000000 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return b->summary[METRIC_CPU].median.center * (double)iterations / (double)tick.tv_nsec;
}

/* The most that interrupts add to a sample. */
static double slack_of(const struct upmu_bench *b, int m)
{
	if (!b->run->counts_interrupts[m])
		return 0;
	return INTERRUPTS_ANYWAY + ceil(INTERRUPTS_IN_TICK * ticks_in(b, b->batch));
}

static double least_total(const struct upmu_bench *b, int m)
{
	return round(b->summary[m].min * (double)b->batch);
}

/* Returns false if the short calls do not explain the batch. */
static bool level_by_entry(struct upmu_bench *b, int m, const double *totals)
{
	double entry = upmu_exact_entry(least_total(b, m), slack_of(b, m), b->batch, totals);

	if (isnan(entry))
		return false;
	upmu_exact_level(&b->series[m], b->batch, entry, (totals[0] - entry) * (double)b->batch,
			 slack_of(b, m));
	return true;
}

/* With no short calls to go by, a large batch shows the whole number, and a brief one its least. */
static void level_by_samples(struct upmu_bench *b, int m)
{
	double batch = (double)b->batch, whole = round(b->summary[m].min) * batch;
	double slack = slack_of(b, m), reach = slack + MOST_ENTRY;

	if (batch > 16 * reach && least_total(b, m) >= whole && least_total(b, m) <= whole + reach)
		upmu_exact_level(&b->series[m], b->batch, 0, whole, reach + slack);
	else if (ticks_in(b, b->batch) * ENTRY_CALLS <= QUIET_TICKS)
		upmu_exact_level(&b->series[m], b->batch, 0, least_total(b, m), slack);
	else
		b->series[m].inexact = true;
}

/* Lowers the totals to those of calls with 1, 2 and 3 iterations. */
static bool take_short_calls(struct upmu_bench *b, double totals[][ENTRY_CALLS])
{
	struct upmu_reading reading;

	for (int i = 0; i < ENTRY_CALLS; i++) {
		if (!upmu_call_set_up(b) || !upmu_call_body(b, i + 1, CALL_STEADY, &reading))
			return false;
		for (int m = METRIC_EVENTS; m < b->run->metrics; m++)
			totals[m][i] = fmin(totals[m][i], reading.total[m]);
	}
	return true;
}

static int tries_for(const struct upmu_bench *b, int m)
{
	if (!b->run->options.warmup_ns || b->batch_ns > LONGEST_FOR_ENTRY_NS * (double)b->batch)
		return 0;
	if (!b->run->counts_interrupts[m])
		return TRIES;
	return ticks_in(b, ENTRY_CALLS) <= QUIET_TICKS ? TRIES_WITH_INTERRUPTS : 0;
}

/* All events share the short calls: *taken says how many tries have gone into the totals. */
static bool seek_entry(struct upmu_bench *b, int m, double totals[][ENTRY_CALLS], int *taken)
{
	/* In a single try, interrupts could pass for one more count in each iteration. */
	int least = b->run->counts_interrupts[m] ? TRIES_WITH_INTERRUPTS / 2 : 1;

	while (*taken < least || !level_by_entry(b, m, totals[m])) {
		if (*taken >= tries_for(b, m) || !take_short_calls(b, totals))
			return false;
		++*taken;
	}
	return true;
}

void upmu_exact_settle(struct upmu_bench *b)
{
	double totals[METRICS][ENTRY_CALLS];
	int taken = 0;

	for (int m = 0; m < METRICS; m++)
		totals[m][0] = totals[m][1] = totals[m][2] = INFINITY;
	upmu_call_summary(b, METRIC_CPU);
	for (int m = METRIC_EVENTS; m < b->run->metrics && !b->reason; m++) {
		if (!upmu_call_measures(b, m) || !b->run->additive[m] ||
		    !upmu_call_summary(b, m)->used)
			continue;
		if (!seek_entry(b, m, totals, &taken) && b->run->counts_interrupts[m])
			level_by_samples(b, m);
	}
}
