/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_THREAD_H
#define UPMU_PROFILE_RUNTIME_THREAD_H

#include "state.h"

/* Gives the caller a thread in this process, or returns NULL. */
struct thread *upmu_prof_attach(void);

#endif
