// SPDX-License-Identifier: MIT
#include <malloc.h>
#include <math.h>

#include <upmu/gpu.h>

#include "measure.h"
#include "overhead.h"
#include "turn.h"

#define SAMPLES_IN_TURN 4
#define MOST_SAMPLES_IN_TURN 64
/* A batch this long warms itself, and is a turn on its own. */
#define LONG_BATCH_NS 10e6
/* Beyond this an iteration has so many instructions that a few more are not worth any calls. */
#define LONGEST_FOR_ENTRY_NS 20e6
#define MOST_ITERATIONS (1ULL << 40)

static double now_ns(void)
{
	return (double)upmu_monotonic_ns();
}

static bool set_up(struct upmu_bench *b)
{
	double start = now_ns();

	b->setup_ns = 0;
	if (b->set_up || b->reason)
		return !b->reason;
	if (b->family->setup)
		b->family->setup(b);
	b->set_up = !b->reason;
	b->setup_ns = now_ns() - start;
	return b->set_up;
}

void upmu_turn_tear_down(struct upmu_bench *b)
{
	/* The tear-down may destroy the context that the timer belongs to. */
	upmu_gpu_close(b->gpu);
	b->gpu = NULL;
	if (b->set_up && b->family->teardown)
		b->family->teardown(b);
	b->set_up = false;
}

/*
 * Calls the body, takes the harness's own cost off the reading, and does what --reset asks. False
 * if the benchmark has stopped.
 */
static bool call_body(struct upmu_bench *b, uint64_t iterations, bool cold,
		      struct upmu_reading *reading)
{
	*reading = upmu_measure_call(b, b->family->body, iterations, cold);
	if (!b->reason)
		upmu_overhead_take_off(b, reading);
	if (b->run->options.reset != RESET_NONE) {
		if (b->family->cleanup)
			b->family->cleanup(b);
#ifdef __GLIBC__
		malloc_trim(0);
#endif
	}
	return !b->reason;
}

/* How long a call's loop would have lasted with the CPU to itself. */
static double span_of(const struct upmu_reading *reading)
{
	if (reading->flags[METRIC_WALL] & (UPMU_F_PREEMPTED | POINT_STOLEN))
		return fmin(reading->span, fmax(reading->total[METRIC_CPU], reading->span / 64));
	return reading->span;
}

/*
 * One long batch may be a first use or another program's time slice, so the size stands only when
 * two in a row were long enough.
 */
static void find_batch(struct upmu_bench *b)
{
	const struct upmu_bench_options *o = &b->run->options;
	double end = now_ns() + o->warmup_ns;
	struct upmu_reading reading;
	int long_enough = 0;

	while ((long_enough < 2 || now_ns() < end) && call_body(b, b->batch, false, &reading)) {
		uint64_t tried = b->batch;

		b->batch_ns = span_of(&reading);
		/* Powers of two, so that runs mostly agree on the size, and cyclic inputs come out even. */
		while (b->batch < MOST_ITERATIONS && b->batch < 8 * tried &&
		       b->batch_ns * (double)b->batch < o->sample_ns * (double)tried)
			b->batch *= 2;
		long_enough = b->batch == tried ? long_enough + 1 : 0;
	}
}

void upmu_turn_warm_up(struct upmu_bench *b)
{
	const struct upmu_bench_options *o = &b->run->options;
	struct upmu_reading reading;

	/* Only the first iteration after an eviction is cold. */
	b->batch = o->iterations ? o->iterations : 1;
	if (!set_up(b))
		return;
	if (!o->iterations && o->reset != RESET_HEAVY)
		find_batch(b);
	else if (o->warmup_ns > 0 && call_body(b, b->batch, false, &reading))
		b->batch_ns = span_of(&reading);
}

static bool in_pass(const struct upmu_bench *b, int m)
{
	const struct upmu_metric *metric = &b->run->metric[m];

	return metric->pass == b->run->pass && !metric->missing && (m != METRIC_GPU || b->gpu);
}

/* Returns whether every value of the sample is clean. */
static bool record_sample(struct upmu_bench *b, const struct upmu_reading *reading)
{
	bool clean = true;

	for (int m = 0; m < b->run->metrics; m++) {
		if (!in_pass(b, m))
			continue;
		*APPEND(b->series[m].point, b->series[m].count) =
			(struct upmu_point){ .value = reading->total[m] /
						      (double)reading->iterations,
					     .probe_ticks = reading->probe_ticks,
					     .turn = b->turns,
					     .flags = reading->flags[m] };
		clean &= !reading->flags[m] && !isnan(reading->total[m]);
	}
	return clean;
}

/* A turn lasts about as long as its set-up took, so that most of the time goes into samples. */
static int samples_in_turn(const struct upmu_bench *b)
{
	const struct upmu_bench_options *o = &b->run->options;
	double fit = fmin(SAMPLES_IN_TURN, ceil(SAMPLES_IN_TURN * 2 * o->sample_ns / b->batch_ns));

	if (o->samples || o->reset == RESET_HEAVY)
		return 1;
	return (int)fmax(1, fmin(fmax(fit, b->setup_ns / b->batch_ns), MOST_SAMPLES_IN_TURN));
}

static int warm_ups_in_turn(const struct upmu_bench *b, int samples)
{
	const struct upmu_bench_options *o = &b->run->options;

	if (!o->warmup_ns || o->reset == RESET_HEAVY || b->batch_ns >= LONG_BATCH_NS)
		return 0;
	return (samples + SAMPLES_IN_TURN - 1) / SAMPLES_IN_TURN;
}

void upmu_turn_take(struct upmu_bench *b)
{
	bool cold = b->run->options.reset == RESET_HEAVY, clean = false;
	struct upmu_reading reading;
	double start = now_ns();
	int samples;

	if (!set_up(b))
		return;
	samples = samples_in_turn(b);
	for (int i = -warm_ups_in_turn(b, samples); i < samples; i++) {
		if (!call_body(b, b->batch, cold, &reading))
			return;
		if (i >= 0)
			clean |= record_sample(b, &reading);
	}
	b->turns++;
	b->clean_turns += clean;
	b->spent_ns += now_ns() - start;
}

const struct upmu_summary *upmu_turn_summary(struct upmu_bench *b, int metric)
{
	upmu_series_summarize(&b->series[metric], b->run->least_probe_ticks, &b->summary[metric]);
	return &b->summary[metric];
}

/* Returns false if the short calls do not explain the batch. */
static bool remove_entry(struct upmu_bench *b, int m, const double *totals)
{
	double batch = (double)b->batch;
	double entry = upmu_overhead_entry(round(b->summary[m].min * batch), b->batch, totals);

	for (size_t i = 0; !isnan(entry) && i < b->series[m].count; i++) {
		double *value = &b->series[m].point[i].value;

		*value = fmax(round(*value * batch) - entry, 0) / batch;
	}
	return !isnan(entry);
}

/* Lowers the totals to those of calls with 1, 2 and 3 iterations. */
static bool take_short_calls(struct upmu_bench *b, double totals[][ENTRY_CALLS])
{
	struct upmu_reading reading;

	for (int i = 0; i < ENTRY_CALLS; i++) {
		if (!set_up(b) || !call_body(b, i + 1, false, &reading))
			return false;
		for (int m = METRIC_EVENTS; m < b->run->metrics; m++)
			totals[m][i] = fmin(totals[m][i], reading.total[m]);
	}
	return true;
}

/*
 * The compiler puts a body's constants and the loop's padding before the loop but after its start,
 * where they would add a share that depends on the batch size. Short calls tell them from the
 * iterations. One may meet an interrupt, so they get a second try.
 */
void upmu_turn_find_entry(struct upmu_bench *b)
{
	double totals[METRICS][ENTRY_CALLS];
	uint64_t open = 0; /* a bit for each metric whose entry is still sought */

	if (b->reason || !b->run->options.warmup_ns ||
	    b->batch_ns > LONGEST_FOR_ENTRY_NS * (double)b->batch)
		return;
	for (int m = METRIC_EVENTS; m < b->run->metrics; m++) {
		if (in_pass(b, m) && b->run->additive[m] && upmu_turn_summary(b, m)->used)
			open |= 1ULL << m;
		totals[m][0] = totals[m][1] = totals[m][2] = INFINITY;
	}
	for (int try = 0; try < 2 && open && take_short_calls(b, totals); try++) {
		for (int m = METRIC_EVENTS; m < b->run->metrics; m++) {
			if (open & 1ULL << m && remove_entry(b, m, totals[m]))
				open &= ~(1ULL << m);
		}
	}
}
