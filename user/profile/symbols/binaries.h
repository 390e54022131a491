/* SPDX-License-Identifier: MIT */
/* Keeps a profile's binaries open, and copies their names into it. */
#ifndef UPMU_PROFILE_SYMBOLS_BINARIES_H
#define UPMU_PROFILE_SYMBOLS_BINARIES_H

#include "profile/read/blocks.h"
#include "symbols.h"

struct binaries {
	struct upmu_map numbers; /* from a module's number to its place in open */
	struct binary **open;
	uint32_t count;
};

/*
 * NULL if it cannot be read. pid, unless it is 0, is a process that may still hold the file after
 * it was replaced or removed. The binary stays open until binaries_free().
 */
struct binary *binaries_get(struct binaries *binaries, const struct prof_module *module,
			    uint32_t pid);
/* Adds every instrumented function, nameless: a process that goes on may call any of them. */
void binaries_add_uncalled(struct binaries *binaries, struct profile *profile,
			   const struct profile_file *file);
/*
 * Names the nameless functions of a profile that was decoded from file. Returns false if source
 * lines were lost, since a binary has changed.
 */
bool binaries_name(struct binaries *binaries, struct profile *profile,
		   const struct profile_file *file);
void binaries_free(struct binaries *binaries);

#endif
