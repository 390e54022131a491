/* SPDX-License-Identifier: MIT */
/*
 * The symbol server: a thread that answers what the runtime asks about symbols. That keeps libdw
 * out of the profiled program, and the questions pass through the mapped file, so the program needs
 * no descriptor.
 */
#ifndef UPMU_PROFILE_RECORD_SERVER_H
#define UPMU_PROFILE_RECORD_SERVER_H

#include <pthread.h>

#include "profile/report/cells.h"
#include "profile/symbols/binaries.h"
#include "profile/symbols/filter.h"

struct symbol_server {
	struct prof_header *file;
	uint32_t capacity; /* the file's own figure could be overwritten */
	struct profile_filter filter;
	report_warn_fn *warn;
	struct binaries binaries;
	pthread_t thread;
	bool running, stop;
};

/* Call it once the command has started. Fails as pthread_create() does. */
int symbol_server_start(struct symbol_server *server);
void symbol_server_stop(struct symbol_server *server);

#endif
