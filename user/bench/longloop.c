// SPDX-License-Identifier: MIT
#include <math.h>

#include "call.h"
#include "longloop.h"
#include "marks.h"

#define LEAST_NS 5e6
#define MOST_NS 500e6
#define LEAST_BATCHES 4
/* A loop may last this many times longer if it then has a million iterations. */
#define MILLION (1 << 20)
#define STRETCH 3
/* Each is twice the last, so together they hold some ten of a cost that the first just met. */
#define MOST_LOOPS 3
#define CONTROLS 3

/* An iteration's wall time just now. The core may be slower than in the samples that were kept. */
static double time_control(struct upmu_bench *b)
{
	struct upmu_reading reading;
	double least = INFINITY;

	for (int i = 0; i < CONTROLS && upmu_call_body(b, b->batch, CALL_STEADY, &reading); i++)
		least = fmin(least, upmu_call_alone(b, &reading, METRIC_WALL));
	return least;
}

static void record_loop(struct upmu_bench *b, const struct upmu_reading *reading, double slowed_ns)
{
	double weight = (double)reading->iterations / (double)b->batch;

	for (int m = 0; m < b->run->metrics; m++) {
		double value = upmu_call_alone(b, reading, m);

		if (!upmu_call_measures(b, m) || isnan(value))
			continue;
		if (m == METRIC_WALL || m == METRIC_CPU)
			value = fmax(value - slowed_ns, value / 2);
		b->series[m].long_sum += value * weight;
		b->series[m].long_weight += weight;
	}
	upmu_call_note_split(b, reading);
	b->steady_faults = fmin(b->steady_faults, reading->faults / (double)reading->iterations);
	b->long_iterations = reading->iterations;
}

static uint64_t iterations_for(const struct upmu_bench *b, double length_ns, double each_ns)
{
	double wanted = length_ns / each_ns;

	if (wanted < MILLION && STRETCH * wanted >= MILLION)
		wanted = MILLION;
	return b->batch * (uint64_t)fmax(ceil(wanted / (double)b->batch), LEAST_BATCHES);
}

/* A cost that no sample met could make the loop last minutes, so a shorter one goes first. */
static uint64_t size_first_loop(struct upmu_bench *b, double length_ns)
{
	const struct upmu_summary *wall = &b->summary[METRIC_WALL];
	double each_ns = b->batch_ns / (double)b->batch + fmax(wall->mean - wall->median.center, 0);
	uint64_t iterations = iterations_for(b, length_ns, each_ns);
	uint64_t trial = b->batch * (iterations / b->batch / 16);
	struct upmu_reading reading;

	if (trial <= b->batch || !upmu_call_body(b, trial, CALL_STEADY, &reading))
		return iterations;
	return iterations_for(b, length_ns,
			      fmax(each_ns, (reading.span - reading.lost) / (double)trial));
}

static bool has_rare_cost(struct upmu_bench *b)
{
	upmu_call_summary(b, METRIC_WALL);
	upmu_call_summary(b, METRIC_CPU);
	return upmu_has_rare_cost(b);
}

static void run_loops(struct upmu_bench *b, uint64_t iterations)
{
	double median = b->summary[METRIC_WALL].median.center, before = time_control(b);
	struct upmu_reading reading;

	for (int i = 0; i < MOST_LOOPS && !b->reason; i++, iterations *= 2) {
		double after;

		if (!upmu_call_body(b, iterations, CALL_STEADY, &reading))
			return;
		after = time_control(b);
		record_loop(b, &reading, fmax(fmax(before, after) - median, 0));
		before = after;
		/* Faults that come once in a call thin out in a longer one. */
		if (!has_rare_cost(b) && (i || !upmu_faults_cost(b, b->steady_faults)))
			return;
	}
}

void upmu_longloop_run(struct upmu_bench *b)
{
	const struct upmu_bench_options *o = &b->run->options;
	double length_ns = fmin(fmin(b->spent_ns, o->min_ns), MOST_NS);
	double least_ns = LEAST_BATCHES * b->batch_ns;
	struct upmu_reading reading;
	bool doubtful;

	if (b->reason || o->iterations || !o->warmup_ns || o->reset == RESET_HEAVY)
		return;
	doubtful = has_rare_cost(b);
	/* The events of later passes need their mean only if there is a rare cost. */
	if (b->run->pass) {
		if (doubtful && b->long_iterations && upmu_call_set_up(b) &&
		    upmu_call_body(b, b->long_iterations, CALL_STEADY, &reading))
			record_loop(b, &reading, 0);
		return;
	}
	doubtful |= upmu_faults_cost(b, b->steady_faults);
	if (doubtful && least_ns > MOST_NS)
		return;
	if (!doubtful && length_ns < fmax(least_ns, LEAST_NS))
		return;
	if (upmu_call_set_up(b) && upmu_call_body(b, b->batch, CALL_STEADY, &reading))
		run_loops(b, size_first_loop(b, fmax(length_ns, LEAST_NS)));
}
