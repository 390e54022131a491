// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "call.h"
#include "counters.h"
#include "exact.h"
#include "longloop.h"
#include "overhead.h"
#include "schedule.h"
#include "turn.h"
#include "util/format.h"

#define PROGRESS_EVERY_NS 100000000

struct schedule {
	struct upmu_run *run;
	size_t *order;
	struct upmu_bench *current; /* the one that is set up, apart from residents */
	unsigned short random[3];
	bool terminal;
	uint64_t shown_ns;
};

/* A neighbour on the core mostly leaves within a second or two, so that is worth waiting for. */
static bool awaits_calm(const struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;

	return !run->pass && (double)(upmu_monotonic_ns() - run->start_ns) < run->options.wait_ns &&
	       upmu_series_is_slowed(&b->series[METRIC_WALL], run->least_probe_ticks);
}

static bool out_of_time(const struct upmu_bench *b)
{
	const struct upmu_bench_options *o = &b->run->options;

	if (b->reason)
		return true;
	if (o->samples)
		return b->turns >= o->samples;
	/* Disturbed turns are made up for, within reason. */
	return b->spent_ns >= o->max_ns &&
	       (b->clean_turns >= o->min_turns || b->turns >= 2 * o->min_turns) && !awaits_calm(b);
}

static bool is_precise(struct upmu_bench *b)
{
	const struct upmu_run *run = b->run;
	int m = run->pass ? run->slot[0] : METRIC_WALL;

	return upmu_summary_error(upmu_call_summary(b, m)) <= run->options.precision;
}

static bool is_finished(struct upmu_bench *b)
{
	const struct upmu_bench_options *o = &b->run->options;

	if (out_of_time(b))
		return true;
	if (o->samples || b->spent_ns < o->min_ns || b->clean_turns < o->min_turns ||
	    awaits_calm(b))
		return false;
	/* The test sorts every sample, so a long run takes it ever more rarely. */
	if (b->turns % (1 + b->turns / 32) == 0)
		b->stable = is_precise(b);
	return b->stable;
}

static void show_progress(struct schedule *s, const char *phase, size_t done)
{
	const struct upmu_run *run = s->run;
	uint64_t now = upmu_monotonic_ns();

	if (!s->terminal || now - s->shown_ns < PROGRESS_EVERY_NS)
		return;
	s->shown_ns = now;
	fputs("\r\033[K", stderr);
	if (run->passes > 1)
		fprintf(stderr, "pass %d of %d, ", run->pass + 1, run->passes);
	fprintf(stderr, "%s: %zu of %zu benchmarks", phase, done, run->benches);
}

static void visit_bench(struct schedule *s, struct upmu_bench *b, upmu_bench_fn *step)
{
	if (s->current && s->current != b && !s->current->family->resident)
		upmu_call_tear_down(s->current);
	s->current = b;
	step(b);
}

static void shuffle_order(struct schedule *s)
{
	for (size_t i = 0; i < s->run->benches; i++) {
		size_t j = (size_t)nrand48(s->random) % (i + 1);

		s->order[i] = s->order[j];
		s->order[j] = i;
	}
}

static void take_rounds(struct schedule *s)
{
	struct upmu_run *run = s->run;
	size_t finished = 0;

	for (unsigned int round = 1; finished < run->benches; round++) {
		shuffle_order(s);
		for (size_t i = 0; i < run->benches; i++) {
			show_progress(s, upmu_word("round %u", round).text, i);
			if (!out_of_time(&run->bench[s->order[i]]))
				visit_bench(s, &run->bench[s->order[i]], upmu_turn_take);
		}
		upmu_overhead_note_speed(run);
		finished = 0;
		for_each_bench(b, run) {
			if (is_finished(b))
				finished++;
		}
	}
}

/*
 * In the order declared, and each with its first turn at once: if one ends the program on its first
 * call, those before it have results.
 */
static void warm_up_all(struct schedule *s)
{
	for_each_bench(b, s->run) {
		show_progress(s, "warm-up", b - s->run->bench);
		visit_bench(s, b, upmu_turn_warm_up);
		if (s->run->options.warmup_ns)
			upmu_turn_take(b);
	}
}

static void take_pass(struct schedule *s)
{
	struct upmu_run *run = s->run;

	upmu_overhead_start_pass(run);
	for_each_bench(b, run) {
		b->turns = b->clean_turns = 0;
		b->spent_ns = 0;
		b->stable = false;
	}
	if (!run->pass)
		warm_up_all(s);
	take_rounds(s);
	for_each_bench(b, run) {
		show_progress(s, "long loops", b - run->bench);
		visit_bench(s, b, upmu_longloop_run);
		if (run->counters)
			upmu_exact_settle(b);
	}
}

void upmu_schedule_run(struct upmu_run *run)
{
	uint64_t seed = upmu_monotonic_ns();
	struct schedule s = { .run = run,
			      .order = upmu_xcalloc(run->benches, sizeof(size_t)),
			      .random = { seed, seed >> 16, seed >> 32 },
			      .terminal = isatty(STDERR_FILENO) };
	int error = 0;

	run->start_ns = upmu_monotonic_ns();
	take_pass(&s);
	for (int pass = 1; pass < run->passes && !error; pass++) {
		upmu_counters_close(run);
		error = upmu_counters_open(run, pass);
		if (run->counters)
			take_pass(&s);
	}
	if (error)
		run->incomplete = upmu_arena_strdup(upmu_error());
	upmu_counters_close(run);
	for_each_bench(b, run)
		upmu_call_tear_down(b);
	run->current = NULL;
	if (s.shown_ns)
		fputs("\r\033[K", stderr);
	free(s.order);
}
