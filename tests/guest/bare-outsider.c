// SPDX-License-Identifier: MIT
/*
 * Usage: bare-outsider thread|child|forking INDEX
 * For a lease with room for one thread. That one starts another and exits, which ends the lease.
 * When the FIFO "go" is opened, the counter is read: by the other thread, by a child that it makes
 * then, or by one that was halfway through fork() when the lease ended. The status is the reader's.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bare.h"

static pthread_t main_thread;
static uint32_t counter;
static int fork_events;

static void wait_for_go(void)
{
	if (open("go", O_RDONLY) < 0)
		err(1, "go");
}

static void *outsider(void *mode)
{
	bool early = !strcmp(mode, "forking");
	int status;

	if (!early)
		wait_for_go();
	if (!strcmp(mode, "thread") || !fork()) {
		if (early)
			wait_for_go();
		bare_read(counter);
		_exit(0);
	}
	wait(&status);
	_exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

/* From now on a fork stops, with the address space copied, until its event is read. */
static void stall_forks(void)
{
	struct uffdio_api api = { .api = UFFD_API, .features = UFFD_FEATURE_EVENT_FORK };
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register watched = { .range = { (uintptr_t)page, getpagesize() },
					   .mode = UFFDIO_REGISTER_MODE_MISSING };

	fork_events = (int)syscall(SYS_userfaultfd, O_NONBLOCK);
	if (ioctl(fork_events, UFFDIO_API, &api) || ioctl(fork_events, UFFDIO_REGISTER, &watched))
		err(1, "userfaultfd");
}

/* The delay gives a module that does not wait for the fork the time to stop watching. */
static void *resume_fork(void *unused)
{
	struct uffd_msg event;

	pthread_join(main_thread, NULL);
	usleep(200000);
	if (read(fork_events, &event, sizeof(event)) < 0)
		err(1, "read");
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	bool stalled;

	if (argc != 3)
		errx(2, "usage: bare-outsider thread|child|forking INDEX");
	counter = strtoul(argv[2], NULL, 0);
	main_thread = pthread_self();
	stalled = !strcmp(argv[1], "forking");
	bare_read(counter);
	if (stalled)
		stall_forks();
	/* In this order, since fork() holds locks of libc's that starting a thread needs. */
	if ((stalled && pthread_create(&thread, NULL, resume_fork, NULL)) ||
	    pthread_create(&thread, NULL, outsider, argv[1]))
		errx(1, "cannot start a thread");
	if (stalled)
		poll(&(struct pollfd){ .fd = fork_events, .events = POLLIN }, 1, -1);
	close(creat("started", 0644));
	return (int)syscall(SYS_exit, 0);
}
