/* SPDX-License-Identifier: MIT */
/* Names and source lines of the functions in a binary. Addresses are the file's own. */
#ifndef UPMU_PROFILE_SYMBOLS_SYMBOLS_H
#define UPMU_PROFILE_SYMBOLS_SYMBOLS_H

#include "profile/read/model.h"

struct symbol {
	uint32_t address, size, line; /* the size is 0 if the code is elsewhere */
	const char *name; /* mangled */
	const char *source; /* "" if unknown */
	int rank; /* of several names for one address, the highest is kept */
	bool wanted, hooked;
};

struct binary {
	struct Dwfl *session;
	struct Dwfl_Module *module;
	struct symbol *symbols; /* by address */
	uint32_t count;
	uint32_t hook; /* the address of the entry hook, if the binary holds it */
	bool has_dwarf;
};

#define ENTRY_HOOK "__cyg_profile_func_enter"

/* The binaries of a profile, by module number. */
struct binaries {
	struct index_map numbers;
	struct binary **open;
	uint32_t count;
};

struct choice {
	const char **only, **skip; /* globs */
	uint32_t nr_only, nr_skip;
};

/* NULL if path is no ELF file, or is not the file that expected (which may be NULL) describes. */
struct binary *binary_open(const char *path, const struct prof_module *expected);
void binary_close(struct binary *binary);
struct symbol *binary_find(const struct binary *binary, uint32_t address);
/* Fills in the source and line of the symbols that are wanted, or of all. */
void binary_locate(struct binary *binary, bool all);
enum prof_answer binary_left_inline(struct binary *binary, uint32_t inside, uint32_t address);
/* For the caller to free. */
char *demangled(const char *name);

/* hooked.c. Marks the symbols whose code calls the entry hook, and returns how many do. */
uint32_t binary_find_hooked(struct binary *binary);

/* binaries.c. NULL if it cannot be read. */
struct binary *binaries_get(struct binaries *binaries, const struct prof_module *module);
/* Adds every instrumented function, nameless: a process that goes on may call any of them. */
void binaries_add_uncalled(struct binaries *binaries, struct profile *profile,
			   const struct prof_header *header);
/* Names the profile's nameless functions. Returns the names as a block, for the caller to free. */
struct prof_symbols *binaries_name(struct binaries *binaries, struct profile *profile,
				   const struct prof_header *header);
void binaries_free(struct binaries *binaries);

/* choice.c */
bool glob_matches_name(const char *glob, const char *name);
bool is_chosen(const struct choice *choice, const char *name, const char *source);

#endif
