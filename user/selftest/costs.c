// SPDX-License-Identifier: MIT
/* What a read and a region cost, in cycles that the same handle counts. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "costs.h"
#include "peer.h"

#define READS 100
#define RUNS 15

/* The least cycles of a round of a loop around this expression; NaN if every run was flagged. */
#define ROUND_COST(u, event, expression)                                                 \
	({                                                                               \
		struct upmu_sample run;                                                  \
		double least = NAN;                                                      \
                                                                                         \
		for (int runs = 0; runs < RUNS; runs++) {                                \
			upmu_start(u, &run);                                             \
			for (int n = 0; n < READS; n++)                                  \
				__asm__ __volatile__("" : : "r"(expression) : "memory"); \
			if (!upmu_stop(u, &run))                                         \
				least = fmin(least, (double)run.value[event] / READS);   \
		}                                                                        \
		least;                                                                   \
	})

static double peer_cost(const struct trial *trial, struct upmu *u, int cycles)
{
	int fd = peer_open((int)trial->cpu, trial->way == WAY_PERF_MMAP);
	struct perf_event_mmap_page *page;

	if (fd < 0)
		return NAN;
	if (trial->way == WAY_PERF_READ)
		return ROUND_COST(u, cycles, peer_read(fd));
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED || !page->cap_user_rdpmc)
		return NAN;
	/* On arm64 the index appears only when the event is next scheduled in. */
	usleep(1000);
	return page->index ? ROUND_COST(u, cycles, peer_read_page(page)) : NAN;
}

static void measure_costs(struct trial *trial, struct upmu *u, int cycles)
{
	struct trial_costs *costs = &trial->costs;
	double empty = ROUND_COST(u, cycles, 0);
	struct upmu_sample inner;

	costs->read = ROUND_COST(u, cycles, upmu_read(u, cycles)) - empty;
	costs->region =
		ROUND_COST(u, cycles, (upmu_start(u, &inner), upmu_stop(u, &inner))) - empty;
	if (!trial_uses_module(trial))
		costs->peer = peer_cost(trial, u, cycles) - empty;
	snprintf(costs->filter, sizeof(costs->filter), "%s", upmu_event_filter(u, cycles));
	if (isnan(costs->read) || isnan(costs->region))
		trial_end(trial, TRIAL_MARKED, "every sample was flagged");
	else
		trial_end(trial, TRIAL_RIGHT, "%s", "");
}

void check_costs(struct trial *trial)
{
	struct upmu *u;

	/* A system call's cost is nearly all in the kernel, which not everyone may count. */
	if (!trial_open(trial, "cycles:uk", &u) &&
	    (trial->outcome != TRIAL_SKIPPED || !trial_open(trial, "cycles", &u)))
		return;
	for (int i = 0; i < upmu_event_count(u); i++) {
		if (known_event_of(upmu_event_name(u, i)) == KNOWN_CYCLES) {
			measure_costs(trial, u, i);
			return;
		}
	}
	trial_end(trial, TRIAL_SKIPPED, "the module is in use, and does not count cycles");
}
