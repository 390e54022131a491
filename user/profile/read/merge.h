/* SPDX-License-Identifier: MIT */
/* Joins threads, processes and runs into one tree, by the names of their functions. */
#ifndef UPMU_PROFILE_READ_MERGE_H
#define UPMU_PROFILE_READ_MERGE_H

#include "model.h"

/* Gives every function a name and a label. Functions with one label count as one. */
void profile_label(struct profile *profile);
/*
 * The average of some runs, with one path for each sequence of labels. It borrows their text.
 * thread is one of the first run's, or NONE for all. Counters that a run lacks are left out.
 */
void profile_merge(struct profile *merged, const struct profile *runs, uint32_t count,
		   uint32_t thread);

#endif
