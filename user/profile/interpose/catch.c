// SPDX-License-Identifier: MIT
#include "interpose.h"
#include "profile/runtime/bind.h"
#include "profile/runtime/object.h"

typedef void *begin_catch(void *exception);

#ifdef UPMU_WRAP
INTERPOSE(void *, __cxa_begin_catch, void *);

#define find_real(catcher) REAL(__cxa_begin_catch)
#else
INTERPOSE_UNRESOLVED(void *, __cxa_begin_catch, void *);

struct object_search {
	uintptr_t address;
	struct object object;
};

static int stop_at_holder(struct dl_phdr_info *info, size_t size, void *data)
{
	struct object_search *search = data;

	(void)size;
	search->object = upmu_prof_object_of(info);
	return object_holds(&search->object, search->address);
}

struct library_search {
	bool past_runtime;
	uintptr_t found;
};

static int stop_at_library(struct dl_phdr_info *info, size_t size, void *data)
{
	struct object object = upmu_prof_object_of(info);
	struct library_search *search = data;

	(void)size;
	if (search->past_runtime)
		search->found = upmu_prof_exported(&object, "__cxa_begin_catch");
	if (object_holds(&object, (uintptr_t)stop_at_library))
		search->past_runtime = true;
	return search->found != 0;
}

/* As dlsym(RTLD_NEXT) would, but in a C program that fails, and allocates a message. */
static begin_catch *find_after_runtime(void)
{
	struct library_search search = { 0 };

	dl_iterate_phdr(stop_at_library, &search);
	return (begin_catch *)search.found;
}

__attribute__((constructor)) static void find_cxx_library(void)
{
	real___cxa_begin_catch = find_after_runtime();
}

/*
 * A C program's plug-in brings a C++ library that only the plug-in sees: the one with its
 * personality routine. dlsym() would clear dlerror(), and wait for any dlopen() in progress.
 */
static begin_catch *find_real(uintptr_t catcher)
{
	struct object_search search = { .address = catcher };
	begin_catch *real = real___cxa_begin_catch;

	if (real)
		return real;
	if (dl_iterate_phdr(stop_at_holder, &search))
		search.address = upmu_prof_imported(&search.object, "__gxx_personality_v0");
	if (dl_iterate_phdr(stop_at_holder, &search))
		real = (begin_catch *)upmu_prof_exported(&search.object, "__cxa_begin_catch");
	if (!real)
		real = find_after_runtime();
	return real ?: REAL(__cxa_begin_catch);
}
#endif

CALLER_SP_USER void *caught(void *exception, uintptr_t sp, uintptr_t catcher)
{
	if (upmu_prof_file)
		upmu_prof_slow_path(0, 0, sp, catcher, OP_CATCH);
	return find_real(catcher)(exception);
}

void *own___cxa_begin_catch(void *exception)
{
	return caught(exception, CALLER_SP, CALLER_PC);
}
