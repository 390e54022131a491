// SPDX-License-Identifier: MIT
/* Records what identifies an object's file. */
#include <string.h>
#include <sys/stat.h>

#include "bind.h"
#include "file.h"
#include "mapping.h"
#include "object.h"

/* Found once, so that later threads and children need neither /proc nor a descriptor. */
static struct prof_module *program_module;

static bool same_contents(const struct prof_module *a, const struct prof_module *b)
{
	return !memcmp(a->id, b->id, sizeof(a->id)) && a->file_size == b->file_size &&
	       a->file_time == b->file_time;
}

/* Two processes may add the same module at once, which only costs room. */
static struct prof_module *record_module(struct prof_module *identity, const char *path)
{
	struct prof_header *file = upmu_prof_file;
	uint32_t offset = __atomic_load_n(&file->modules, __ATOMIC_ACQUIRE);
	size_t length = strlen(path) + 1;
	struct prof_module *module;

	if (!upmu_prof_map_blocks())
		return NULL;
	for (; offset; offset = module->next) {
		module = prof_at(file, offset);
		if (same_contents(module, identity) && !strcmp(module->path, path))
			return module;
	}
	if (file->last_module >= UINT16_MAX / 2)
		return NULL;
	module = upmu_prof_new_block(sizeof(*module) + length);
	if (!module)
		return NULL;
	identity->block = module->block;
	*module = *identity;
	module->number = __atomic_add_fetch(&file->last_module, 1, __ATOMIC_RELAXED);
	memcpy(module->path, path, length);
	prof_publish(&module->block, PROF_MODULE);
	upmu_prof_link(file, &file->modules, module, &module->next);
	return module;
}

/*
 * The loader has no name for the program, a relative one may be from another folder, and one that
 * leads through a descriptor means nothing in another process.
 */
static bool is_lasting_name(const char *name)
{
	return name[0] == '/' && strncmp(name, "/proc/", 6) != 0 &&
	       strncmp(name, "/dev/fd/", 8) != 0;
}

/*
 * Without a build ID, its size and time identify a file. One that has no name any more, or never
 * had one, can be reached only as the program or through the descriptor that it was loaded from.
 */
static void identify_by_time(struct prof_module *identity, const struct object *object,
			     const struct mapped_file *file)
{
	const char *path = file->path;
	struct stat st;

	if (file->deleted)
		path = *object->name ? object->name : "/proc/self/exe";
	if (stat(path, &st) || (file->deleted && st.st_ino != file->inode)) {
		identity->file_size = file->inode;
		return;
	}
	identity->file_size = st.st_size;
	identity->file_time = st.st_ctim.tv_sec * 1000000000ULL + st.st_ctim.tv_nsec;
}

static struct prof_module *find_module(struct thread *t, const struct object *object)
{
	struct prof_module identity = { 0 };
	struct mapped_file file;

	upmu_prof_read_build_id(object, &identity);
	/* Only the kernel tells that a file was replaced since it was loaded. */
	if ((identity.id_size && is_lasting_name(object->name)) ||
	    !upmu_prof_find_mapped_file(object->start, &file, t->scratch))
		file = (struct mapped_file){ .path = object->name };
	if (!identity.id_size)
		identify_by_time(&identity, object, &file);
	return record_module(&identity, file.path);
}

struct mapping *upmu_prof_cached_mapping(struct thread *t, uintptr_t address)
{
	for (int i = 0; i < CACHED_MODULES; i++) {
		if (object_holds(&t->mappings[i].object, address))
			return &t->mappings[i];
	}
	return NULL;
}

struct mapping *upmu_prof_mapping(struct thread *t, uintptr_t address)
{
	struct mapping *mapping = upmu_prof_cached_mapping(t, address);
	struct object object;

	if (mapping || !upmu_prof_find_object(address, &object, t->scratch))
		return mapping;
	upmu_prof_bind_lazy_hooks(&object);
	if (object_holds(&upmu_prof_program, address)) {
		if (!__atomic_load_n(&program_module, __ATOMIC_ACQUIRE))
			__atomic_store_n(&program_module, find_module(t, &object),
					 __ATOMIC_RELEASE);
		t->mappings[0] = (struct mapping){ .object = object, .module = program_module };
		return t->mappings;
	}
	mapping = &t->mappings[1 + t->next_mapping++ % (CACHED_MODULES - 1)];
	*mapping = (struct mapping){ .object = object, .module = find_module(t, &object) };
	return mapping;
}

bool upmu_prof_mapping_changed(struct thread *t, uintptr_t address)
{
	const struct mapping *known = upmu_prof_cached_mapping(t, address);
	struct prof_module now = { 0 };
	struct object object;

	if (!known)
		return t->next_mapping >= CACHED_MODULES;
	if (!known->module || !upmu_prof_find_object(address, &object, t->scratch))
		return true;
	upmu_prof_read_build_id(&object, &now);
	if (!now.id_size)
		return find_module(t, &object) != known->module ||
		       object.bias != known->object.bias;
	return !same_contents(&now, known->module) || object.bias != known->object.bias;
}
