/* SPDX-License-Identifier: MIT */
/* One check of the self-test, in one way of counting, on one type of core. */
#ifndef UPMU_SELFTEST_TRIAL_H
#define UPMU_SELFTEST_TRIAL_H

#include <upmu.h>

#include "known.h"

enum trial_way {
	WAY_LEASE,
	WAY_MACHINE,
	WAY_PERF_MMAP,
	WAY_PERF_READ,
	TRIAL_WAYS
};

enum trial_outcome {
	TRIAL_WRONG, /* also of a trial that never ended */
	TRIAL_SKIPPED, /* the caller may not do this, or this machine cannot */
	TRIAL_MARKED, /* every sample was flagged, as it should be */
	TRIAL_RIGHT,
};

/* In cycles; NaN for what was not measured. */
struct trial_costs {
	double read, region;
	double peer; /* perf's page or read(2), beside the source that is built on it */
	char filter[4];
};

struct trial {
	enum trial_way way;
	const char *check;
	const struct upmu_core_type *type;
	unsigned int cpu;
	unsigned int other_cpu; /* to migrate to; the same if there is no other */

	enum trial_outcome outcome;
	int error; /* of the last refusal */
	char detail[512];
	struct trial_costs costs;
};

extern const char *const trial_way_names[TRIAL_WAYS];

static inline bool trial_uses_module(const struct trial *trial)
{
	return trial->way == WAY_LEASE || trial->way == WAY_MACHINE;
}

/* Sets the outcome and the detail. */
void trial_end(struct trial *trial, enum trial_outcome outcome, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Ends it with the library's last sentence: as skipped if that error is a matter of rights. */
void trial_refused(struct trial *trial, int err);

/*
 * The rest change the calling process, which should be a child. What they take, the module gives
 * back when that process ends, however it does. They return false after ending the trial.
 */

/*
 * Moves to the trial's CPU and, in the module's ways, has these events counted. Where the module
 * counts for the caller already, its events stay. Either way, layout has them.
 */
bool trial_take_counters(struct trial *trial, const char *events, struct upmu_layout *layout);
/* Opens a handle in the trial's way, for these events or the known ones that are counted already. */
bool trial_open(struct trial *trial, const char *events, struct upmu **u);

#endif
