/* SPDX-License-Identifier: MIT */
/*
 * Library functions after which the hooks alone cannot tell which calls are still running, whose
 * code they are in, or who makes them. Each tells the runtime and calls the real one.
 */
#ifndef UPMU_PROFILE_INTERPOSE_INTERPOSE_H
#define UPMU_PROFILE_INTERPOSE_INTERPOSE_H

#include <dlfcn.h>

#include "profile/runtime/slow.h"

/* INTERPOSE declares own_NAME(), which programs get in place of NAME(), and real_NAME(). */
#ifdef UPMU_WRAP
#define INTERPOSE(type, name, ...)                             \
	type own_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
	type real_##name(__VA_ARGS__) __asm__("__real_" #name)
#define REAL(name) real_##name
#else
#define INTERPOSE_UNRESOLVED(type, name, ...)  \
	static void *real_##name;              \
	typedef type type_##name(__VA_ARGS__); \
	UPMU_API type own_##name(__VA_ARGS__) __asm__(#name)
/* dlsym() takes the loader's lock, which a handler or a new child must not, so it is called early. */
#define INTERPOSE(type, name, ...)                                 \
	INTERPOSE_UNRESOLVED(type, name, __VA_ARGS__);             \
	__attribute__((constructor)) static void find_##name(void) \
	{                                                          \
		find_next(&real_##name, #name);                    \
	}                                                          \
	static void *real_##name
#define REAL(name) ((type_##name *)find_next(&real_##name, #name))

static inline void *find_next(void **known, const char *name)
{
	if (!*known)
		*known = dlsym(RTLD_NEXT, name);
	return *known;
}
#endif

#endif
