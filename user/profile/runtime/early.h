/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_EARLY_H
#define UPMU_PROFILE_RUNTIME_EARLY_H

#include "stack.h"

/* Whether the loader and the C library have done enough for the runtime to use them. */
DIRECT bool upmu_prof_can_start(void);
/* Call it from the runtime's constructor: they certainly have by then. */
void upmu_prof_set_started(void);

/* Keeps a hook for later. It uses neither the C library nor thread-local storage. */
DIRECT void upmu_prof_keep_early(enum operation op, const struct call *call);
bool upmu_prof_has_early(void);
/* Gives what was kept to the first thread, whose clock has not been read yet. */
void upmu_prof_replay_early(struct thread *t);

#endif
