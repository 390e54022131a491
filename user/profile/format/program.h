/* SPDX-License-Identifier: MIT */
/* Programs that the runtime cannot be preloaded into. The tool and the runtime both start some. */
#ifndef UPMU_PROFILE_FORMAT_PROGRAM_H
#define UPMU_PROFILE_FORMAT_PROGRAM_H

#include "format.h"

/*
 * Raises a flag in the file if the program is set-uid, or is static and has hooks but no runtime.
 * A name with no slash is looked up in PATH. Safe in a signal handler and after vfork().
 */
void upmu_prof_check_program(struct prof_header *file, const char *name);

#endif
