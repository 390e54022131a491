// SPDX-License-Identifier: MIT
/*
 * Finds the program or library that holds an address. dl_iterate_phdr() would wait for the loader's
 * lock, which a thread that the child of a fork lacks may hold for ever.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "object.h"

#define DELETED " (deleted)"

struct object upmu_prof_program;

struct object upmu_prof_object_of(const struct dl_phdr_info *info)
{
	struct object object = { .start = UINTPTR_MAX,
				 .bias = info->dlpi_addr,
				 .segments = info->dlpi_phdr,
				 .nr_segments = info->dlpi_phnum,
				 .name = info->dlpi_name };

	for (int i = 0; i < object.nr_segments; i++) {
		const ElfW(Phdr) *segment = &object.segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		object.start = MIN(object.start, object.bias + segment->p_vaddr);
		object.end = MAX(object.end, object.bias + segment->p_vaddr + segment->p_memsz);
	}
	return object;
}

static int take_first_object(struct dl_phdr_info *info, size_t size, void *object)
{
	(void)size;
	*(struct object *)object = upmu_prof_object_of(info);
	return 1;
}

bool upmu_prof_find_program(void)
{
	return dl_iterate_phdr(take_first_object, &upmu_prof_program) && !*upmu_prof_program.name;
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". True if it covers address. */
static bool read_maps_line(char *line, uintptr_t address, struct mapped_file *file)
{
	uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
	bool readable = line[1] == 'r';
	uint64_t offset = strtoull(line + sizeof("rwxp"), &line, 16);
	uint64_t inode = strtoull(strchrnul(line + 1, ' '), &line, 10);
	size_t length = strlen(line);

	if (inode != file->inode)
		file->base = 0;
	if (!offset && readable)
		file->base = start;
	file->inode = inode;
	if (address < start || address >= end)
		return false;
	file->deleted =
		length > strlen(DELETED) && !strcmp(line + length - strlen(DELETED), DELETED);
	if (file->deleted)
		line[length - strlen(DELETED)] = '\0';
	file->path = strchr(line, '/');
	return true;
}

/* open(), read() and close() are cancellation points. */
bool upmu_prof_find_mapped_file(uintptr_t address, struct mapped_file *file, char *buffer)
{
	long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC),
	     got;
	bool found = false;
	size_t held = 0;

	*file = (struct mapped_file){ 0 };
	if (fd < 0)
		return false;
	while (!found && (got = syscall(SYS_read, fd, buffer + held, MAPS_BUFFER - held)) > 0) {
		char *line = buffer, *end;

		held += got;
		while (!found && (end = memchr(line, '\n', buffer + held - line))) {
			*end = '\0';
			found = read_maps_line(line, address, file);
			line = end + 1;
		}
		held -= line - buffer;
		if (!found)
			memmove(buffer, line, held);
	}
	syscall(SYS_close, fd);
	return file->path;
}

/* Linkers put the ELF header and the segments' table at the start of the first segment. */
static bool read_elf_header(uintptr_t base, const char *name, struct object *object)
{
	const ElfW(Ehdr) *header = (const void *)base;
	struct dl_phdr_info info = { .dlpi_name = name };

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > (size_t)getpagesize())
		return false;
	info.dlpi_phdr = (const void *)(base + header->e_phoff);
	info.dlpi_phnum = header->e_phnum;
	info.dlpi_addr = base - upmu_prof_object_of(&info).start;
	*object = upmu_prof_object_of(&info);
	return true;
}

bool upmu_prof_find_object(uintptr_t address, struct object *object, char *buffer)
{
	struct mapped_file file;

	*object = upmu_prof_program;
	if (object_holds(object, address))
		return true;
#ifdef DLFO_STRUCT_HAS_EH_DBASE
	struct dl_find_object found;

	if (!_dl_find_object((void *)address, &found))
		return read_elf_header((uintptr_t)found.dlfo_map_start, found.dlfo_link_map->l_name,
				       object);
#endif
	/* glibc is older than 2.35, or is still relocating the object and runs its resolvers. */
	return upmu_prof_find_mapped_file(address, &file, buffer) &&
	       read_elf_header(file.base, "", object) && object_holds(object, address);
}

const ElfW(Phdr) * upmu_prof_segment(const struct object *object, uint32_t type, uintptr_t address)
{
	for (int i = object->nr_segments - 1; i >= 0; i--) {
		const ElfW(Phdr) *segment = &object->segments[i];

		if (segment->p_type == type &&
		    (!address || address - object->bias - segment->p_vaddr < segment->p_memsz))
			return segment;
	}
	return NULL;
}

static void search_notes(const char *notes, const ElfW(Phdr) * segment, struct prof_module *module)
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

void upmu_prof_read_build_id(const struct object *object, struct prof_module *module)
{
	for (int i = 0; i < object->nr_segments; i++) {
		const ElfW(Phdr) *segment = &object->segments[i];

		if (segment->p_type == PT_NOTE)
			search_notes((const char *)(object->bias + segment->p_vaddr), segment,
				     module);
	}
}
