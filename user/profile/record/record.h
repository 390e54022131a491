/* SPDX-License-Identifier: MIT */
/* Runs a command with the runtime preloaded. */
#ifndef UPMU_PROFILE_RECORD_RECORD_H
#define UPMU_PROFILE_RECORD_RECORD_H

#include "profile/report/cells.h"
#include "profile/symbols/filter.h"

struct record_request {
	struct profile_filter filter;
	const char *events; /* NULL: the usual ones, if they are cheap to read */
	const char *output;
	bool clock_only, stop_watchdog;
	uint64_t max_size; /* in MiB */
	char **command;
	report_warn_fn *warn;
};

/*
 * *ending is what waitpid() gave, if a process was started. Fails with -ENOENT if the runtime is
 * missing, -ENOEXEC if the command could not be run, or as upmu_open() and a session do.
 */
int record_command(const struct record_request *request, int *ending);

#endif
