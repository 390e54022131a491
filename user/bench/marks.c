// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>

#include "counters.h"
#include "marks.h"
#include "schema.h"

/* Mean and median are far apart from this share of the median. */
#define RARE_SHARE 0.25
/* Where over a fifth of the samples were dropped, the long loops had their caches taken too. */
#define RARE_SHARE_IF_NOISY 0.5
/* Less than this in all, or than this share of the wall time, may be one interrupt's doing. */
#define RARE_LEAST_NS 2e6
#define RARE_LEAST_OF_WALL 0.1
/* Once there is a rare cost, it bears on a metric from this share. */
#define RARE_METRIC_SHARE 0.05
#define ELSEWHERE_SHARE 0.02
#define UNAWAITED_SHARE 0.25
/* The least that a page fault takes, and the share of the time from which faults show. */
#define FAULT_NS 500
#define FAULTS_SHARE 0.02
/* An empty loop takes one or two cycles an iteration, by where it lies in memory. */
#define EMPTY_LOOP_CYCLES 2.3
#define EMPTY_LOOP_MARGIN 1.3

const char *const upmu_mark_codes[MARKS] = {
	[MARKED_ELSEWHERE] = MARK_ELSEWHERE,	 [MARKED_RARE_COST] = MARK_RARE_COST,
	[MARKED_PAGE_FAULTS] = MARK_PAGE_FAULTS, [MARKED_OPTIMISED_AWAY] = MARK_OPTIMISED_AWAY,
	[MARKED_FLAGGED] = MARK_FLAGGED,
};

bool upmu_has_rare_cost(const struct upmu_bench *b)
{
	const struct upmu_summary *wall = &b->summary[METRIC_WALL];
	double share = 4 * wall->dropped > wall->used ? RARE_SHARE_IF_NOISY : RARE_SHARE;

	for (int m = METRIC_WALL; m <= METRIC_CPU; m++) {
		const struct upmu_series *series = &b->series[m];
		double median = b->summary[m].median.center, excess = b->summary[m].mean - median;
		double iterations =
			((double)series->count + series->long_weight) * (double)b->batch;

		if (excess > share * median && excess * iterations > RARE_LEAST_NS &&
		    excess > RARE_LEAST_OF_WALL * wall->mean)
			return true;
	}
	return false;
}

bool upmu_faults_cost(const struct upmu_bench *b, double faults)
{
	return faults * FAULT_NS > FAULTS_SHARE * b->steady_ns;
}

bool upmu_faults_matter(const struct upmu_bench *b, double faults)
{
	return faults > 2 * b->steady_faults && upmu_faults_cost(b, faults - b->steady_faults);
}

static bool is_empty(const struct upmu_bench *b, double cycle_ns)
{
	int instructions = upmu_counters_find(b->run, "instructions", "u");
	const struct upmu_summary *wall = &b->summary[METRIC_WALL];

	if (instructions >= 0 && b->summary[instructions].used)
		return b->summary[instructions].median.center < 0.5;
	/* In a short batch, the clock's jitter is larger than an empty loop. */
	return b->batch >= 64 &&
	       upmu_stats_quantile(wall->sorted, wall->used, 0.1) <=
		       fmax(EMPTY_LOOP_MARGIN * b->loop_ns, EMPTY_LOOP_CYCLES * cycle_ns);
}

static void mark_if(struct upmu_bench *b, enum upmu_mark mark, bool holds)
{
	if (holds)
		b->marks |= 1U << mark;
}

static void assign_marks(struct upmu_bench *b, double cycle_ns)
{
	const struct upmu_run *run = b->run;
	struct upmu_summary faults = { 0 };

	for (int m = 0; m < run->metrics; m++) {
		/* Otherwise an event's mean would hold the context switches of the dropped samples. */
		if (m > METRIC_CPU)
			b->series[m].holds_rare = upmu_has_rare_cost(b);
		upmu_series_summarize(&b->series[m], run->least_probe_ticks, &b->summary[m]);
		mark_if(b, MARKED_FLAGGED, upmu_metric_status(b, m) == STATUS_FLAGGED);
	}
	upmu_series_summarize(&b->faults, run->least_probe_ticks, &faults);
	free(faults.sorted);
	b->sample_faults = faults.median.center;
	b->stable = upmu_summary_error(&b->summary[METRIC_WALL]) <= run->options.precision;
	if (b->reason)
		return;
	/* A GPU's driver has threads of its own. */
	mark_if(b, MARKED_ELSEWHERE,
		b->split.elsewhere_ns > ELSEWHERE_SHARE * b->split.own_ns &&
			!(b->wants_gpu && run->gpu_name));
	mark_if(b, MARKED_RARE_COST, upmu_has_rare_cost(b));
	mark_if(b, MARKED_PAGE_FAULTS, upmu_faults_matter(b, b->sample_faults));
	/* A body that is cheap only between its rare costs has lost no work. */
	mark_if(b, MARKED_OPTIMISED_AWAY,
		is_empty(b, cycle_ns) && !upmu_is_marked(b, MARKED_RARE_COST));
}

void upmu_marks_assign(struct upmu_run *run)
{
	struct upmu_summary speed = { 0 };

	upmu_series_summarize(&run->speed, 0, &speed);
	free(speed.sorted);
	for_each_bench(b, run) {
		b->marks = 0;
		assign_marks(b, speed.min);
	}
}

uint32_t upmu_marks_of_metric(const struct upmu_bench *b, int metric)
{
	const struct upmu_summary *summary = &b->summary[metric];
	uint32_t marks = b->marks;

	if (upmu_metric_status(b, metric) != STATUS_FLAGGED)
		marks &= ~(1U << MARKED_FLAGGED);
	if (summary->mean <= (1 + RARE_METRIC_SHARE) * summary->median.center)
		marks &= ~(1U << MARKED_RARE_COST);
	if (metric == METRIC_WALL &&
	    b->split.unawaited_ns <= UNAWAITED_SHARE * b->split.elsewhere_ns)
		marks &= ~(1U << MARKED_ELSEWHERE);
	return marks;
}

char *upmu_marks_text(uint32_t marks)
{
	char *text = upmu_xstrdup("");

	for (int mark = 0; mark < MARKS; mark++) {
		if (marks & 1U << mark)
			upmu_xjoin(&text, " ", upmu_mark_codes[mark]);
	}
	return text;
}
