// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "child.h"
#include "lib/error.h"

#define SLICE_NS 50000000

static _Noreturn void become_child(const struct asm_child *child, pid_t parent)
{
	int null = open("/dev/null", O_RDWR);

	/* Its own group does not get the terminal's signals, so it must follow its parent. */
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	_exit(child->run(child->data));
}

/* Leaves a zombie, which keeps the group's number from being reused. */
static bool has_ended(pid_t pid)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

/* Counts slices and reads no clock, so that time spent suspended is no hang. */
static bool wait_or_time_out(const struct asm_child *child, pid_t pid, const sigset_t *wake)
{
	const struct timespec slice = { .tv_nsec = SLICE_NS };
	unsigned long seen = 0;
	double still = 0;

	while (!has_ended(pid)) {
		if (child->progress && *child->progress != seen) {
			seen = *child->progress;
			still = 0;
		}
		if (still >= child->timeout)
			return true;
		if (sigtimedwait(wake, NULL, &slice) < 0 && errno == EAGAIN)
			still += SLICE_NS / 1e9;
	}
	return false;
}

int asm_child_run(const struct asm_child *child)
{
	pid_t parent = getpid(), pid;
	sigset_t wake, before;
	int status = 0;
	bool hung;

	/* Were SIGCHLD ignored, as a parent can leave it, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid < 0)
		return upmu_fail(errno, "cannot start a process (%s); end some and try again",
				 strerror(errno));
	if (!pid)
		become_child(child, parent);

	sigemptyset(&wake);
	sigaddset(&wake, SIGCHLD);
	sigprocmask(SIG_BLOCK, &wake, &before);
	hung = wait_or_time_out(child, pid, &wake);
	kill(-pid, SIGKILL);
	kill(pid, SIGKILL);
	waitpid(pid, &status, 0);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return hung ? ASM_HUNG : status;
}
