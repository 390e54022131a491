/* SPDX-License-Identifier: MIT */
/* One run of "upmu profile": the live file, from before the command starts until it is sealed. */
#ifndef UPMU_PROFILE_RECORD_SESSION_H
#define UPMU_PROFILE_RECORD_SESSION_H

#include <upmu.h>

#include "server.h"

struct session {
	struct symbol_server server; /* has the mapped file */
	uint64_t max_size; /* in MiB */
	char *path; /* absolute */
	char *draft; /* where the file lies until the command has started */
	int fd;
};

/*
 * counters may be NULL; flags are for opening the events that it counts in each thread. Fails with
 * -EEXIST if path must be kept, -ENOSPC, or as making and mapping a file does. Close the session
 * whatever the result.
 */
int session_create(struct session *session, const char *path, char *const *command,
		   const struct upmu *counters, uint32_t flags);
/* Takes the place of an older profile. Fails as rename() does. */
int session_publish(struct session *session);
/*
 * Adds the names, and unless a process is still writing, a checksum. Fails with -EBADMSG if the
 * command wrote over the file, or as upmu_outfile_write() does.
 */
int session_finish(struct session *session, int wait_status);
void session_close(struct session *session);

#endif
