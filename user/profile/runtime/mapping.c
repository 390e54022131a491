// SPDX-License-Identifier: MIT
/* Finds the object that holds an address, and records what identifies its file. */
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bind.h"
#include "mapping.h"

struct search {
	uintptr_t address;
	int visited;
	const char *name;
	struct mapping mapping;
	struct prof_module identity;
};

static void read_build_id(const char *notes, const ElfW(Phdr) * segment, struct prof_module *module)
{
	size_t pad = segment->p_align == 8 ? 7 : 3;

	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
		size_t data = (at + sizeof(*note) + note->n_namesz + pad) & ~pad;

		at = (data + note->n_descsz + pad) & ~pad;
		if (at <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4)) {
			module->id_size = MIN(note->n_descsz, sizeof(module->id));
			memcpy(module->id, notes + data, module->id_size);
		}
	}
}

static int visit_object(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	struct mapping mapping = { .start = UINTPTR_MAX,
				   .bias = info->dlpi_addr,
				   .permanent = !search->visited++ };

	(void)size;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uintptr_t start = mapping.bias + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && start < mapping.start)
			mapping.start = start;
		if (segment->p_type == PT_LOAD && start + segment->p_memsz > mapping.end)
			mapping.end = start + segment->p_memsz;
	}
	if (!mapping_holds(&mapping, search->address))
		return 0;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_NOTE)
			read_build_id((const char *)(mapping.bias + segment->p_vaddr), segment,
				      &search->identity);
		if (segment->p_type == PT_DYNAMIC)
			upmu_prof_bind_hooks(&mapping, (void *)(mapping.bias + segment->p_vaddr));
	}
	search->mapping = mapping;
	search->name = info->dlpi_name;
	return 1;
}

/* The loader has no name for the program, and a relative one may be from another folder. */
static const char *mapped_path(char *text, size_t size, uintptr_t address)
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	const char *path = NULL;
	size_t held = 0;
	ssize_t got;

	if (fd < 0)
		return NULL;
	while (!path && (got = read(fd, text + held, size - held)) > 0) {
		char *line = text, *end;

		held += got;
		while (!path && (end = memchr(line, '\n', text + held - line))) {
			uintptr_t start = strtoull(line, &line, 16);

			*end = '\0';
			if (address >= start && address < strtoull(line + 1, NULL, 16))
				path = strchr(line, '/');
			line = end + 1;
		}
		held -= line - text;
		if (!path)
			memmove(text, line, held);
	}
	close(fd);
	return path;
}

/* Two processes may add the same module at once, which only costs room. */
static struct prof_module *record_module(struct prof_header *file, struct prof_module *identity,
					 const char *path)
{
	uint32_t offset = __atomic_load_n(&file->modules, __ATOMIC_ACQUIRE);
	size_t length = strlen(path) + 1;
	struct prof_module *module;

	for (; offset; offset = module->next) {
		module = prof_at(file, offset);
		if (!memcmp(module->id, identity->id, sizeof(module->id)) &&
		    module->file_size == identity->file_size &&
		    module->file_time == identity->file_time && !strcmp(module->path, path))
			return module;
	}
	if (file->last_module >= UINT16_MAX / 2)
		return NULL;
	module = upmu_prof_allocate(file, sizeof(*module) + length);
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

const struct mapping *upmu_prof_cached_mapping(const struct thread *t, uintptr_t address)
{
	for (int i = 0; i < CACHED_MODULES; i++) {
		if (mapping_holds(&t->mappings[i], address))
			return &t->mappings[i];
	}
	return NULL;
}

const struct mapping *upmu_prof_mapping(struct thread *t, uintptr_t address)
{
	const struct mapping *cached = upmu_prof_cached_mapping(t, address);
	struct search search = { .address = address };
	struct mapping *slot;
	const char *path;
	struct stat st;

	if (cached)
		return cached;
	if (!dl_iterate_phdr(visit_object, &search))
		return NULL;
	path = search.name;
	/* Only the kernel's name tells that the file was replaced since it was loaded. */
	if (path[0] != '/' || !search.identity.id_size)
		path = mapped_path(t->text, sizeof(t->text), search.mapping.start) ?: path;
	if (!search.identity.id_size && !stat(path, &st)) {
		search.identity.file_size = st.st_size;
		search.identity.file_time = st.st_ctim.tv_sec * 1000000000ULL + st.st_ctim.tv_nsec;
	}
	search.mapping.module = record_module(t->file, &search.identity, path);
	/* The first slot is the program's. */
	slot = t->mappings;
	if (!search.mapping.permanent)
		slot += 1 + t->next_mapping++ % (CACHED_MODULES - 1);
	*slot = search.mapping;
	return slot;
}
