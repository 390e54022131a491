// SPDX-License-Identifier: MIT
#include <math.h>

#include "call.h"
#include "marks.h"
#include "turn.h"

#define SAMPLES_IN_TURN 4
#define MOST_SAMPLES_IN_TURN 64
/* A batch this long warms the caches itself, and is a turn on its own. */
#define LONG_BATCH_NS 10e6
#define LONGEST_TO_SETTLE_NS 100e6
#define MOST_ITERATIONS (1ULL << 40)
/* A batch that takes this many times its best has not yet got back what others took from it. */
#define STILL_COLD 1.25

static double now_ns(void)
{
	return (double)upmu_monotonic_ns();
}

/* How long a call's loop would have lasted with the CPU to itself. */
static double span_alone(const struct upmu_reading *reading)
{
	return fmax(reading->span - reading->lost, reading->span / 64);
}

/* Keeps the least, which holds neither a first use nor a rare cost. */
static void note_steady(struct upmu_bench *b, const struct upmu_reading *reading)
{
	b->batch_ns = b->batch_ns ? fmin(b->batch_ns, span_alone(reading)) : span_alone(reading);
	b->steady_ns = fmin(b->steady_ns, upmu_call_alone(b, reading, METRIC_WALL));
	b->steady_faults = fmin(b->steady_faults, reading->faults / (double)reading->iterations);
}

/* Powers of two, so that runs mostly agree on the size, and cyclic inputs come out even. */
static bool grow_batch(struct upmu_bench *b, double span)
{
	uint64_t tried = b->batch;

	while (b->batch < MOST_ITERATIONS && b->batch < 8 * tried &&
	       span * (double)b->batch < b->run->options.sample_ns * (double)tried)
		b->batch *= 2;
	return b->batch != tried;
}

/* A heap takes some calls to settle: glibc maps a block, then grows the heap for it, then reuses it. */
static int calls_to_settle(const struct upmu_bench *b)
{
	return upmu_faults_cost(b, b->steady_faults) && b->batch_ns < LONGEST_TO_SETTLE_NS ? 5 : 2;
}

/*
 * One long batch may be a first use or another program's time slice, so the size stands only when
 * two in a row were long enough.
 */
static void find_batch(struct upmu_bench *b)
{
	double end = now_ns() + b->run->options.warmup_ns;
	struct upmu_reading reading;

	for (int calls = 0, long_enough = 0; long_enough < calls_to_settle(b) || now_ns() < end;
	     calls++) {
		if (!upmu_call_body(b, b->batch, CALL_STEADY, &reading))
			return;
		end += reading.lost;
		if (!calls)
			b->first_faults = reading.faults;
		if (grow_batch(b, span_alone(&reading))) {
			long_enough = 0;
			b->batch_ns = 0;
			b->steady_ns = b->steady_faults = NAN;
		} else {
			long_enough++;
			note_steady(b, &reading);
		}
	}
}

void upmu_turn_warm_up(struct upmu_bench *b)
{
	const struct upmu_bench_options *o = &b->run->options;
	/* To say what a reset adds takes a call that has settled. */
	int fixed_calls = o->reset >= RESET_LIGHT ? 3 : 1;
	struct upmu_reading reading;

	b->batch = o->iterations ? o->iterations : 1;
	if (!upmu_call_set_up(b))
		return;
	if (!o->iterations && (o->warmup_ns || o->reset != RESET_HEAVY))
		find_batch(b);
	while (o->iterations && o->warmup_ns && fixed_calls-- &&
	       upmu_call_body(b, b->batch, CALL_STEADY, &reading))
		note_steady(b, &reading);
	/* Only the first iteration after an eviction is cold. */
	if (!o->iterations && o->reset == RESET_HEAVY) {
		b->batch_ns /= (double)b->batch;
		b->batch = 1;
	}
}

static void add_point(struct upmu_series *series, const struct upmu_bench *b,
		      const struct upmu_reading *reading, struct upmu_point point)
{
	point.value /= (double)reading->iterations;
	point.probe_ticks = reading->probe_ticks;
	point.turn = b->turns;
	ARENA_APPEND(series->point, series->count, point);
}

/* Returns whether every value of the sample is clean. */
static bool record_sample(struct upmu_bench *b, const struct upmu_reading *reading)
{
	bool clean = true;

	if (!b->run->pass)
		add_point(&b->faults, b, reading, (struct upmu_point){ .value = reading->faults });
	upmu_call_note_split(b, reading);
	/* Wall time comes last, as it is what tells a report that there is a sample. */
	for (int m = b->run->metrics - 1; m >= 0; m--) {
		if (!upmu_call_measures(b, m))
			continue;
		add_point(&b->series[m], b, reading,
			  (struct upmu_point){ .value = reading->total[m],
					       .alone = upmu_call_alone(b, reading, m),
					       .flags = reading->flags[m] });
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

static int warm_ups_in_turn(const struct upmu_bench *b, int samples, bool displaced)
{
	const struct upmu_bench_options *o = &b->run->options;

	if (!o->warmup_ns || o->reset == RESET_HEAVY)
		return 0;
	/* Fresh memory from a set-up costs even a long batch dearly. */
	if (b->batch_ns >= LONG_BATCH_NS) {
		double faults = b->first_faults / (double)b->batch;

		return displaced && upmu_faults_matter(b, faults) ? 1 : 0;
	}
	/*
	 * Fixed work has no long loop. With two calls a turn, a cost that comes every 2^20 iterations
	 * might fall in the warm-up every time; with three it cannot.
	 */
	if (o->iterations)
		return 2;
	return (samples + SAMPLES_IN_TURN - 1) / SAMPLES_IN_TURN;
}

static bool is_cold(const struct upmu_bench *b, const struct upmu_reading *reading)
{
	if (upmu_faults_matter(b, reading->faults / (double)reading->iterations))
		return true;
	return upmu_probe_is_calm(reading->probe_ticks, b->run->least_probe_ticks) &&
	       upmu_call_alone(b, reading, METRIC_WALL) > STILL_COLD * b->steady_ns;
}

/*
 * Others have had the caches and the heap since the last turn. A large working set takes more than
 * one batch to come back, and is given as long as the first warm-up.
 */
static bool warm_up_again(struct upmu_bench *b, int calls, bool displaced)
{
	const struct upmu_bench_options *o = &b->run->options;
	bool adapts = calls && displaced && !o->iterations && o->reset < RESET_LIGHT;
	double end = now_ns() + o->warmup_ns;
	struct upmu_reading reading;

	for (int i = 0; i < calls || (adapts && is_cold(b, &reading) && now_ns() < end); i++) {
		if (!upmu_call_body(b, b->batch, CALL_SAMPLE, &reading))
			return false;
	}
	return true;
}

void upmu_turn_take(struct upmu_bench *b)
{
	bool displaced = !b->set_up || b->run->current != b, clean = false;
	struct upmu_reading reading;
	double start = now_ns();
	int samples;

	if (!upmu_call_set_up(b))
		return;
	samples = samples_in_turn(b);
	if (!warm_up_again(b, warm_ups_in_turn(b, samples, displaced), displaced))
		return;
	for (int i = 0; i < samples; i++) {
		if (!upmu_call_body(b, b->batch, CALL_SAMPLE, &reading))
			return;
		clean |= record_sample(b, &reading);
	}
	b->turns++;
	if (clean)
		b->clean_turns++;
	b->spent_ns += now_ns() - start;
}
