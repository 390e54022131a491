/* SPDX-License-Identifier: MIT */
/*
 * Library functions after which the hooks alone cannot tell which calls are still running. Each
 * tells the runtime and then calls the real one.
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
#define INTERPOSE(type, name, ...)                            \
	UPMU_API type own_##name(__VA_ARGS__) __asm__(#name); \
	typedef type type_##name(__VA_ARGS__);                \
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
