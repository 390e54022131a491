// SPDX-License-Identifier: MIT
#include <malloc.h>
#include <math.h>

#include <upmu/gpu.h>

#include "call.h"
#include "counters.h"
#include "measure.h"
#include "overhead.h"

bool upmu_call_set_up(struct upmu_bench *b)
{
	uint64_t start = upmu_monotonic_ns();

	b->setup_ns = 0;
	if (b->set_up || b->reason)
		return !b->reason;
	b->run->current = b;
	if (b->family->setup)
		b->family->setup(b);
	b->set_up = !b->reason;
	b->setup_ns = (double)(upmu_monotonic_ns() - start);
	return b->set_up;
}

void upmu_call_tear_down(struct upmu_bench *b)
{
	/* The tear-down may destroy the context that the timer belongs to. */
	upmu_gpu_close(b->gpu);
	b->gpu = NULL;
	if (b->set_up && b->family->teardown) {
		b->run->current = b;
		b->family->teardown(b);
	}
	b->set_up = false;
}

bool upmu_call_body(struct upmu_bench *b, uint64_t iterations, enum upmu_call_kind kind,
		    struct upmu_reading *reading)
{
	struct upmu_overhead *overhead = upmu_overhead_learn(b);
	int reset = b->run->options.reset;

	if (kind == CALL_STEADY && reset > RESET_CLEANUP)
		reset = RESET_CLEANUP;
	b->run->current = b;
	*reading = upmu_measure_call(b, b->family->body, iterations, reset == RESET_HEAVY);
	if (!b->reason)
		upmu_overhead_take_off(b, overhead, reading);
	if (reset >= RESET_CLEANUP && b->family->cleanup)
		b->family->cleanup(b);
#ifdef __GLIBC__
	if (reset >= RESET_LIGHT)
		malloc_trim(0);
#endif
	return !b->reason;
}

bool upmu_call_measures(const struct upmu_bench *b, int metric)
{
	const struct upmu_metric *what = &b->run->metric[metric];

	return what->pass == b->run->pass && !what->missing && (metric != METRIC_GPU || b->gpu);
}

double upmu_call_alone(const struct upmu_bench *b, const struct upmu_reading *reading, int metric)
{
	double total = reading->total[metric];

	/* Some of what was lost may have fallen in pauses. */
	if (metric == METRIC_WALL)
		total = fmax(total - reading->lost, reading->total[METRIC_CPU]);
	else if (reading->flags[metric] && upmu_metric_follows_wall(b->run, metric))
		total = NAN;
	return total / (double)reading->iterations;
}

void upmu_call_note_split(struct upmu_bench *b, const struct upmu_reading *reading)
{
	b->split.iterations += (double)reading->iterations;
	b->split.own_ns += reading->total[METRIC_CPU];
	b->split.elsewhere_ns += reading->elsewhere;
	b->split.unawaited_ns += reading->slept ? reading->elsewhere_late : reading->elsewhere;
}

const struct upmu_summary *upmu_call_summary(struct upmu_bench *b, int metric)
{
	upmu_series_summarize(&b->series[metric], b->run->least_probe_ticks, &b->summary[metric]);
	return &b->summary[metric];
}
