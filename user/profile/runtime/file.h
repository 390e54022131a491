/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_FILE_H
#define UPMU_PROFILE_RUNTIME_FILE_H

#include "state.h"

/*
 * Maps the start of the profile that the environment names, and sets upmu_prof_file. Returns false
 * if there is none, or it cannot be written.
 */
bool upmu_prof_open_file(void);
/* Whether a new program could open it too: the user or the root folder may have changed since. */
bool upmu_prof_file_in_reach(void);

/* Call these with signals blocked. Each raises a flag in the file when it fails. */

/* Maps every block that any process has added so far. */
bool upmu_prof_map_blocks(void);
/* A zeroed block, or NULL. */
void *upmu_prof_new_block(size_t size);

#endif
