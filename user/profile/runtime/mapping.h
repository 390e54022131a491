/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_MAPPING_H
#define UPMU_PROFILE_RUNTIME_MAPPING_H

#include "state.h"

/* NULL if address is in no loaded object. */
const struct mapping *upmu_prof_mapping(struct thread *t, uintptr_t address);
/* Needs no blocked signals, though a handler may change the result. NULL if it is not at hand. */
const struct mapping *upmu_prof_cached_mapping(const struct thread *t, uintptr_t address);

#endif
