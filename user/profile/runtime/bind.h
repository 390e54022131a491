/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_BIND_H
#define UPMU_PROFILE_RUNTIME_BIND_H

#include "state.h"

/* The names that programs call, up to a NULL one. Set before the first thread starts. */
extern const struct hook_binding {
	const char *name;
	void *function;
} * upmu_prof_hooks;

/* dynamic is the object's PT_DYNAMIC segment. */
void upmu_prof_bind_hooks(const struct mapping *mapping, const void *dynamic);

#endif
