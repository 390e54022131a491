// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "counters.h"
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

	return upmu_summary_error(upmu_turn_summary(b, m)) <= run->options.precision;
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
		upmu_turn_tear_down(s->current);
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
		for_each_bench(b, run)
			finished += is_finished(b);
	}
}

static void take_pass(struct schedule *s)
{
	struct upmu_run *run = s->run;

	upmu_overhead_start_pass(run);
	shuffle_order(s);
	for (size_t i = 0; !run->pass && i < run->benches; i++) {
		show_progress(s, "warm-up", i);
		visit_bench(s, &run->bench[s->order[i]], upmu_turn_warm_up);
	}
	for_each_bench(b, run) {
		b->turns = b->clean_turns = 0;
		b->spent_ns = 0;
		b->stable = false;
	}
	take_rounds(s);
	for (size_t i = 0; run->counters && i < run->benches; i++)
		visit_bench(s, &run->bench[i], upmu_turn_find_entry);
}

int upmu_schedule_run(struct upmu_run *run)
{
	uint64_t seed = upmu_monotonic_ns();
	double process = (double)upmu_process_cpu_ns(), thread = (double)upmu_thread_cpu_ns();
	struct schedule s = { .run = run,
			      .order = upmu_xcalloc(run->benches, sizeof(size_t)),
			      .random = { seed, seed >> 16, seed >> 32 },
			      .terminal = isatty(STDERR_FILENO) };
	int error = 0;

	run->start_ns = upmu_monotonic_ns();
	for (int pass = 0; pass < run->passes && !error; pass++) {
		error = upmu_counters_open(run, pass);
		if (!error && (!pass || run->counters))
			take_pass(&s);
		upmu_counters_close(run);
	}
	for_each_bench(b, run) {
		upmu_turn_tear_down(b);
		for (int m = 0; m < run->metrics; m++)
			upmu_turn_summary(b, m);
		b->stable = upmu_summary_error(&b->summary[METRIC_WALL]) <= run->options.precision;
	}
	run->own_thread_ns = (double)upmu_thread_cpu_ns() - thread;
	run->other_threads_ns = (double)upmu_process_cpu_ns() - process - run->own_thread_ns;
	if (s.shown_ns)
		fputs("\r\033[K", stderr);
	free(s.order);
	return error;
}
