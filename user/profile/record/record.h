/* SPDX-License-Identifier: MIT */
/* What "upmu profile" does once its options are read. Each returns the exit status. */
#ifndef UPMU_PROFILE_RECORD_RECORD_H
#define UPMU_PROFILE_RECORD_RECORD_H

#include "profile/symbols/symbols.h"

struct record_request {
	struct choice choice;
	const char *events; /* NULL: the usual ones, if they are cheap to read */
	const char *output;
	bool clock_only, stop_watchdog, quiet, json;
	uint32_t max_size; /* in MiB */
	char **command;
};

int record_command(const struct record_request *request);
/* The functions of request->command[0] that the choice leaves. */
int list_functions(const struct record_request *request);

#endif
