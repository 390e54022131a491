/* SPDX-License-Identifier: MIT */
/* An ELF file that is open in libdw, and may be overwritten or cut short at any time. */
#ifndef UPMU_PROFILE_SYMBOLS_ELFFILE_H
#define UPMU_PROFILE_SYMBOLS_ELFFILE_H

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include "profile/read/model.h"

struct watched_file {
	int fd; /* -1 if there is nothing to watch */
	struct stat opened;
};

struct elf_file {
	Dwfl *session;
	Dwfl_Module *module;
	off_t copied; /* the size of its copy, or 0 */
	struct watched_file code,
		debug; /* the second is a separate file of debugging information */
};

/*
 * Installs a handler for SIGBUS, so that any mapped file which is cut short reads as zeros, and
 * raises the limit on descriptors. Start no command afterwards. The first elf_file_open() calls it.
 */
void elf_file_prepare_process(void);
/*
 * Returns false if path is no ELF file, or is not the one that expected (which may be NULL)
 * describes. The struct must not move until it is closed.
 */
bool elf_file_open(struct elf_file *file, const char *path, const struct prof_module *expected);
void elf_file_close(struct elf_file *file);
/* Ask before reading and after it, and copy what was read: libdw's strings point into the file. */
bool elf_file_intact(const struct elf_file *file);
Elf *elf_file_elf(const struct elf_file *file);

#endif
