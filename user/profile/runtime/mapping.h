/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_MAPPING_H
#define UPMU_PROFILE_RUNTIME_MAPPING_H

#include "state.h"

/* Call these two with signals blocked. */

/* NULL if address is in no loaded object. The result lasts until the thread's next lookup. */
struct mapping *upmu_prof_mapping(struct thread *t, uintptr_t address);
/* Whether other code may now lie at address than the thread has seen there. */
bool upmu_prof_mapping_changed(struct thread *t, uintptr_t address);

/* Needs no blocked signals, though a handler may change the result. NULL if it is not at hand. */
struct mapping *upmu_prof_cached_mapping(struct thread *t, uintptr_t address);

#endif
