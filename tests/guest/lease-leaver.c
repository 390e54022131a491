// SPDX-License-Identifier: MIT
/*
 * Usage: lease-leaver alone|shared INDEX
 * Takes a lease and reads a counter, closes the handle, and reads again, which must be fatal. With
 * "shared", the main thread has exited, and a child's copy of the handle is the last to go.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <upmu.h>

#include "bare.h"

static pthread_t main_thread;
static uint32_t counter;

static void close_before_a_child(struct upmu *u)
{
	int ends[2];
	char byte;

	if (pipe(ends))
		err(1, "pipe");
	if (!fork()) {
		close(ends[1]);
		_exit((int)read(ends[0], &byte, 1));
	}
	upmu_close(u);
	close(ends[1]);
	wait(NULL);
}

static void *leave(void *shared)
{
	struct upmu_options options = { .size = sizeof(options),
					.flags = UPMU_LEASE | UPMU_STOP_WATCHDOG,
					.source = UPMU_SOURCE_MODULE };
	struct upmu *u;

	if (shared)
		pthread_join(main_thread, NULL);
	if (upmu_open(&u, NULL, &options))
		errx(1, "%s", upmu_error());
	bare_read(counter);
	dprintf(STDOUT_FILENO, "a member\n");
	if (shared)
		close_before_a_child(u);
	else
		upmu_close(u);
	bare_read(counter);
	exit(0);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3)
		errx(2, "usage: lease-leaver alone|shared INDEX");
	counter = strtoul(argv[2], NULL, 0);
	if (!strcmp(argv[1], "alone"))
		leave(NULL);
	main_thread = pthread_self();
	if (pthread_create(&thread, NULL, leave, argv[1]))
		errx(1, "cannot start a thread");
	/* pthread_exit() would need libgcc_s. */
	return (int)syscall(SYS_exit, 0);
}
