/* SPDX-License-Identifier: MIT */
/* One run of "upmu profile": the live file, from before the command starts until it is sealed. */
#ifndef UPMU_PROFILE_RECORD_SESSION_H
#define UPMU_PROFILE_RECORD_SESSION_H

#include <pthread.h>

#include <upmu.h>

#include "profile/symbols/symbols.h"

struct session {
	struct choice choice;
	char *path; /* absolute */
	char *draft; /* where the file lies until the command has started */
	int fd;
	uint32_t capacity;
	struct prof_header *file;
	struct binaries binaries;
	pthread_t attendant;
	bool attending, stop;
};

/* Those that return int return an exit status, after a message. */

/* counters may be NULL; flags are for opening the events that it counts in each thread. */
int session_create(struct session *session, const char *path, char *const *command,
		   const struct upmu *counters, uint32_t flags);
/* Takes the place of an older profile. */
int session_publish(struct session *session);
/* Adds the names, and unless a process is still writing, a checksum. */
int session_finish(struct session *session, int wait_status);
void session_close(struct session *session);

/* attendant.c: a thread that answers the runtime's questions */
int attendant_start(struct session *session);
void attendant_stop(struct session *session);

#endif
