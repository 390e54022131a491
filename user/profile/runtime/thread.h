/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_THREAD_H
#define UPMU_PROFILE_RUNTIME_THREAD_H

#include "state.h"

/* Joins the profile, once. Returns whether there is one. */
bool upmu_prof_start_process(void);
/* Gives the caller a thread in this process, or returns NULL. */
struct thread *upmu_prof_attach(void);
/* Takes a clone's thread back once the clone has ended, or is about to. */
void upmu_prof_end_clone(struct task *clone);

#endif
