/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_MODULE_H
#define UPMU_PROFILE_RUNTIME_MODULE_H

#include "state.h"

/* False unless the thread already knows all that upmu_prof_identify() would ask. */
bool upmu_prof_recognize(struct thread *t, const struct call *call, struct prof_node *node);
bool upmu_prof_left_by_catch(struct thread *t, uintptr_t key, uintptr_t catcher);

/* Call the rest with signals blocked. */

/* Has the symbol server open the object at address now, before it can be rebuilt or removed. */
const struct mapping *upmu_prof_introduce(struct thread *t, uintptr_t address);
void upmu_prof_identify(struct thread *t, const struct call *call, struct prof_node *node);

#endif
