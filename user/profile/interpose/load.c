// SPDX-License-Identifier: MIT
/*
 * Loading and unloading code. The loader looks for a bare name, and expands $ORIGIN, on behalf of
 * the object that it returns to. So such names are passed on by a tail call: see build.mk.
 */
#include <string.h>

#include "interpose.h"
#include "profile/runtime/bind.h"
#include "profile/runtime/object.h"

INTERPOSE(void *, dlopen, const char *, int);
INTERPOSE(void *, dlmopen, Lmid_t, const char *, int);
INTERPOSE(int, dlclose, void *);

static int close_object(void *handle);

static const struct binding closers[] = { { "dlclose", close_object }, { NULL, NULL } };

static bool is_plain_path(const char *name)
{
	return name && strchr(name, '/') && !strchr(name, '$');
}

static bool find_loaded(const struct link_map *map, struct object *object)
{
	struct saved_signals signals;
	char buffer[MAPS_BUFFER];
	bool found;

	upmu_prof_block_signals(&signals);
	found = upmu_prof_find_object((uintptr_t)map->l_ld, object, buffer);
	upmu_prof_restore_signals(&signals);
	return found;
}

/* The C library has hooks that do nothing, which code that does not see the runtime would get. */
static void replace_idle_hooks(const struct object *object)
{
	if (upmu_prof_redefine(object, upmu_prof_hooks) || upmu_prof_redefine(object, closers))
		prof_raise(upmu_prof_file, PROF_BOUND_LATE);
}

static int visit_for_deep_binding(struct dl_phdr_info *info, size_t size, void *data)
{
	struct object object = upmu_prof_object_of(info);

	(void)size;
	(void)data;
	if (upmu_prof_exported(&object, "gnu_get_libc_version"))
		replace_idle_hooks(&object);
	return 0;
}

/* A program may remove a plug-in's file, or close its descriptor, before it calls anything there. */
static void *introduce_plugin(void *handle)
{
	struct object object;

	if (handle && find_loaded(handle, &object) && upmu_prof_imported(&object, ENTRY_HOOK))
		upmu_prof_slow_path(object.start, 0, CALLER_SP, 0, OP_LOADED);
	return handle;
}

static __attribute__((noinline)) void *open_path(const char *name, int flags)
{
	return introduce_plugin(REAL(dlopen)(name, flags));
}

void *own_dlopen(const char *name, int flags)
{
	if (!upmu_prof_file)
		return REAL(dlopen)(name, flags);
	if (flags & RTLD_DEEPBIND)
		dl_iterate_phdr(visit_for_deep_binding, NULL);
	if (is_plain_path(name))
		return open_path(name, flags);
	return REAL(dlopen)(name, flags);
}

/* Called by dl_iterate_phdr(), which lists one namespace only, but keeps all of them unchanged. */
static int bind_namespace(struct dl_phdr_info *info, size_t size, void *handle)
{
	const struct link_map *map = handle;
	struct object object;

	(void)info;
	(void)size;
	while (map->l_prev)
		map = map->l_prev;
	for (; map; map = map->l_next) {
		if (!map->l_ld || !find_loaded(map, &object))
			continue;
		if (upmu_prof_exported(&object, ENTRY_HOOK))
			replace_idle_hooks(&object);
		upmu_prof_rebind(&object, closers);
		if (upmu_prof_rebind(&object, upmu_prof_hooks))
			prof_raise(upmu_prof_file, PROF_BOUND_LATE);
	}
	return 1;
}

/* A new namespace has a C library of its own, which can be reached only after its constructors. */
static __attribute__((noinline)) void *open_path_in(Lmid_t space, const char *name, int flags)
{
	void *handle = REAL(dlmopen)(space, name, flags);

	if (handle && space != LM_ID_BASE)
		dl_iterate_phdr(bind_namespace, handle);
	return introduce_plugin(handle);
}

void *own_dlmopen(Lmid_t space, const char *name, int flags)
{
	if (!upmu_prof_file)
		return REAL(dlmopen)(space, name, flags);
	if (flags & RTLD_DEEPBIND)
		dl_iterate_phdr(visit_for_deep_binding, NULL);
	if (is_plain_path(name))
		return open_path_in(space, name, flags);
	if (space != LM_ID_BASE)
		prof_raise(upmu_prof_file, PROF_BOUND_LATE);
	return REAL(dlmopen)(space, name, flags);
}

static int count_unloads(struct dl_phdr_info *info, size_t size, void *count)
{
	(void)size;
	*(unsigned long long *)count = info->dlpi_subs;
	return 1;
}

/* Other code may be loaded at the same addresses: see upmu_prof_forget_unloaded(). */
static int close_object(void *handle)
{
	struct process *process = upmu_prof_process;
	struct task *task = upmu_prof_task();
	unsigned long long before, after;
	int result;

	__atomic_fetch_add(&process->unloading, 1, __ATOMIC_SEQ_CST);
	__atomic_fetch_add(&process->epoch, 1, __ATOMIC_SEQ_CST);
	task->closing++;
	dl_iterate_phdr(count_unloads, &before);
	result = REAL(dlclose)(handle);
	dl_iterate_phdr(count_unloads, &after);
	if (after != before)
		__atomic_fetch_add(&process->unloads, 1, __ATOMIC_SEQ_CST);
	task->closing--;
	/* The child of a destructor that forked has not counted this call. */
	if (__atomic_load_n(&process->unloading, __ATOMIC_SEQ_CST))
		__atomic_fetch_sub(&process->unloading, 1, __ATOMIC_SEQ_CST);
	__atomic_fetch_add(&process->epoch, 1, __ATOMIC_SEQ_CST);
	return result;
}

int own_dlclose(void *handle)
{
	return upmu_prof_file ? close_object(handle) : REAL(dlclose)(handle);
}
