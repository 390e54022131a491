/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_BIND_H
#define UPMU_PROFILE_RUNTIME_BIND_H

#include "state.h"

/* A name that programs call, and what they should get. A list ends with a NULL name. */
struct binding {
	const char *name;
	void *function;
};

/* The hooks. Set as the process joins a profile. */
extern const struct binding *upmu_prof_hooks;

/*
 * The loader binds each of an object's hooks at its first call, and some function would pay
 * hundreds of instructions for that. So the first binds the rest, while the clock stands still.
 */
void upmu_prof_bind_lazy_hooks(const struct object *object);
/* Replaces whatever the loader has bound these names to. Returns how many of them that changed. */
int upmu_prof_rebind(const struct object *object, const struct binding *bindings);
/*
 * From now on, whoever looks up one of these names and finds the object's definition gets the
 * binding instead. Returns 0, or a negative errno if the symbols cannot be written.
 */
int upmu_prof_redefine(const struct object *object, const struct binding *bindings);

/* What the object's reference to name leads to now; 0 if it has none. */
uintptr_t upmu_prof_imported(const struct object *object, const char *name);
/* Where the object defines name; 0 if it does not. */
uintptr_t upmu_prof_exported(const struct object *object, const char *name);

/*
 * A function gives the hooks its address as the loader has bound it, which is that of a namesake if
 * an earlier object has one. Returns where it really starts. object holds key, a place in its code.
 */
uintptr_t upmu_prof_true_function(const struct object *object, uintptr_t function, uintptr_t key);

#endif
