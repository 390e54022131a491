/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_OBJECT_H
#define UPMU_PROFILE_RUNTIME_OBJECT_H

#include "state.h"

/* What /proc says of the mapping that holds an address. */
struct mapped_file {
	const char *path; /* in the caller's buffer */
	uintptr_t base; /* where the file's first byte is mapped, or 0 */
	uint64_t inode;
	bool deleted;
};

#define MAPS_BUFFER (2 * PATH_MAX)

/* The program itself, once upmu_prof_find_program() has returned true. */
extern struct object upmu_prof_program;

/*
 * Takes the loader's lock, so call it only as the process starts. False if this copy of the runtime
 * was loaded into another namespace by dlmopen().
 */
bool upmu_prof_find_program(void);
struct object upmu_prof_object_of(const struct dl_phdr_info *info);

/* These take no lock. buffer has MAPS_BUFFER bytes. False if no file is mapped at address. */
bool upmu_prof_find_object(uintptr_t address, struct object *object, char *buffer);
bool upmu_prof_find_mapped_file(uintptr_t address, struct mapped_file *file, char *buffer);

/* The last segment of this type that holds address, or any if address is 0. NULL if none does. */
const ElfW(Phdr) * upmu_prof_segment(const struct object *object, uint32_t type, uintptr_t address);
/* Fills in the module's id and id_size, if the object has a build ID. */
void upmu_prof_read_build_id(const struct object *object, struct prof_module *module);

#endif
