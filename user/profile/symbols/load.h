/* SPDX-License-Identifier: MIT */
/* Reads a profile file, finished or not. */
#ifndef UPMU_PROFILE_SYMBOLS_LOAD_H
#define UPMU_PROFILE_SYMBOLS_LOAD_H

#include "profile/read/model.h"

/*
 * Gives it with names and labels. Fails with -EBADMSG if the file is no sound profile, -ENODATA if
 * it has no calls, or as open() and pread() do. Free profile whatever the result.
 */
int profile_load(struct profile *profile, const char *path);

#endif
