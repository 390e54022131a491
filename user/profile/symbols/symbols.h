/* SPDX-License-Identifier: MIT */
/* Names and source lines of the functions in a binary. Addresses are the file's own. */
#ifndef UPMU_PROFILE_SYMBOLS_SYMBOLS_H
#define UPMU_PROFILE_SYMBOLS_SYMBOLS_H

#include "elffile.h"

struct symbol {
	uint32_t address, size, line; /* the size is 0 if the code is elsewhere */
	char *name; /* mangled */
	char *source; /* "" if unknown */
	struct symbol *stub; /* of the function that it is one version of, or NULL */
	int rank; /* of several names for one address, the highest is kept */
	bool is_stub, wanted, hooked;
};

struct binary {
	struct elf_file file;
	struct symbol *symbols; /* by address */
	uint32_t count;
	uint32_t hook; /* the address of the entry hook, if the binary holds it */
	bool has_dwarf;
};

/*
 * NULL if path is no ELF file, or is not the file that expected (which may be NULL) describes.
 * The names are copies, and outlast any change to the file. The caller closes it.
 */
struct binary *binary_open(const char *path, const struct prof_module *expected);
void binary_close(struct binary *binary);
struct symbol *binary_find(const struct binary *binary, uint32_t address);
/* Fills in the source and line of the symbols that are wanted, or of all, if the file is intact. */
void binary_locate(struct binary *binary, bool all);
/* Whether address lies outside the innermost inlined call that inside is in. binary may be NULL. */
enum prof_answer binary_left_inline(struct binary *binary, uint32_t inside, uint32_t address);
/* For the caller to free. */
char *demangled(const char *name);

#endif
