// SPDX-License-Identifier: MIT
#include "interpose.h"

typedef void *begin_catch(void *exception);

INTERPOSE(void *, __cxa_begin_catch, void *);

#ifdef UPMU_WRAP
#define find_real(catcher) REAL(__cxa_begin_catch)
#else
static void *symbol_seen_from(const void *address, const char *name)
{
	void *object = NULL, *symbol = NULL;
	Dl_info info;

	if (dladdr(address, &info))
		object = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (object) {
		symbol = dlsym(object, name);
		dlclose(object);
	}
	return symbol;
}

/* A C program's plug-in brings a C++ library that only the plug-in sees. */
static begin_catch *find_real(uintptr_t catcher)
{
	begin_catch *real = REAL(__cxa_begin_catch);

	if (!real)
		real = symbol_seen_from(symbol_seen_from((void *)catcher, "__cxa_end_catch"),
					"__cxa_begin_catch");
	return real;
}
#endif

CALLER_SP_USER void *caught(void *exception, uintptr_t sp, uintptr_t catcher)
{
	if (upmu_prof_self)
		upmu_prof_slow_path(0, 0, sp, catcher, OP_CATCH);
	return find_real(catcher)(exception);
}

void *own___cxa_begin_catch(void *exception)
{
	return caught(exception, CALLER_SP, CALLER_PC);
}
