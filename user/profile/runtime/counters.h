/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_COUNTERS_H
#define UPMU_PROFILE_RUNTIME_COUNTERS_H

#include "state.h"

/* Opens the template that threads copy. It allocates, so call it only where malloc() is safe. */
void upmu_prof_prepare_counters(void);
/* Sets t->handle, to NULL if there are no counters to be had. Call it with signals blocked. */
void upmu_prof_open_counters(struct thread *t);
void upmu_prof_close_counters(struct thread *t);

#endif
