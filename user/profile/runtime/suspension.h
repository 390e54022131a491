/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_SUSPENSION_H
#define UPMU_PROFILE_RUNTIME_SUSPENSION_H

#include "state.h"

#define INLINE_PAUSED 16

struct paused_call {
	struct call call;
	int64_t elapsed; /* its time so far */
};

/* Lives on the stack of a coroutine that is not running, and holds its calls in progress. */
struct suspension {
	uint32_t mark; /* the number of its FRAME_SWITCH, or 0 if it has none */
	uint32_t count;
	uint32_t spill; /* where the calls are if there are more than fit here */
	uint64_t serial; /* of that spill area, for as long as it is this suspension's */
	struct paused_call calls[INLINE_PAUSED];
};

/*
 * Both return the place of saved->count calls, innermost first, or NULL if it is not to be had.
 * Once they are written or read, call the matching function below.
 */
struct paused_call *upmu_prof_begin_saving(struct suspension *saved);
struct paused_call *upmu_prof_begin_loading(struct suspension *saved);
void upmu_prof_end_saving(const struct suspension *saved);
void upmu_prof_end_loading(const struct suspension *saved);

#endif
