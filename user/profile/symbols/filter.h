/* SPDX-License-Identifier: MIT */
/* Which functions the globs of --only, --skip, --callers and --callees mean. */
#ifndef UPMU_PROFILE_SYMBOLS_FILTER_H
#define UPMU_PROFILE_SYMBOLS_FILTER_H

#include "util/options.h"

struct profile_filter {
	struct upmu_option_list only, skip; /* globs */
};

bool glob_matches_name(const char *glob, const char *name, bool zone);
bool filter_chooses(const struct profile_filter *filter, const char *name, const char *source,
		    bool zone);
/* Whether a glob may mean a source file, so that sources must be known. */
bool filter_names_files(const struct profile_filter *filter);

#endif
