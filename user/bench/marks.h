/* SPDX-License-Identifier: MIT */
/* Which figures are not the whole truth. schema.h says what each mark means. */
#ifndef UPMU_BENCH_MARKS_H
#define UPMU_BENCH_MARKS_H

#include "harness.h"

enum upmu_mark {
	MARKED_ELSEWHERE,
	MARKED_RARE_COST,
	MARKED_PAGE_FAULTS,
	MARKED_OPTIMISED_AWAY,
	MARKED_FLAGGED,
	MARKS
};

extern const char *const upmu_mark_codes[MARKS];

/* Summarises every series, and sets each benchmark's marks. */
void upmu_marks_assign(struct upmu_run *run);
/* Those of b->marks that bear on one metric. */
uint32_t upmu_marks_of_metric(const struct upmu_bench *b, int metric);
/* Their codes, with spaces between, for the caller to free. */
char *upmu_marks_text(uint32_t marks);

static inline bool upmu_is_marked(const struct upmu_bench *b, enum upmu_mark mark)
{
	return b->marks & 1U << mark;
}

/* By the summaries of wall and CPU time as they stand. */
bool upmu_has_rare_cost(const struct upmu_bench *b);
/* Whether so many faults in an iteration would show in its time; and whether they are not steady. */
bool upmu_faults_cost(const struct upmu_bench *b, double faults);
bool upmu_faults_matter(const struct upmu_bench *b, double faults);

#endif
