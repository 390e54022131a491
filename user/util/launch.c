// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch.h"
#include "lib/error.h"
#include "lib/macros.h"

enum {
	CANNOT_RUN = 126,
	NOT_FOUND = 127,
	SIGNALLED = 128
};

static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };

int upmu_launch_fork(struct launch *launch)
{
	sighandler_t old_handler;
	sigset_t old_mask;

	sigemptyset(&launch->signals);
	sigaddset(&launch->signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(forwarded); i++)
		sigaddset(&launch->signals, forwarded[i]);
	sigprocmask(SIG_BLOCK, &launch->signals, &old_mask);
	/* If it were ignored, the command's status would be thrown away. */
	old_handler = signal(SIGCHLD, SIG_DFL);

	launch->pid = fork();
	if (launch->pid <= 0) {
		signal(SIGCHLD, old_handler);
		sigprocmask(SIG_SETMASK, &old_mask, NULL);
	}
	if (launch->pid < 0)
		return upmu_fail(errno,
				 "cannot start a process (%s); check 'ulimit -u' and free memory",
				 strerror(errno));
	return 0;
}

int upmu_launch_exec(char *const *command)
{
	int error;

	execvp(*command, command);
	error = errno;
	upmu_fail(error, "cannot run '%s' (%s); check its %s", *command, strerror(error),
		  error == ENOENT ? "name and PATH" : "permissions and format");
	return error == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

int upmu_launch_wait(const struct launch *launch)
{
	siginfo_t info;
	int status = 0;

	while (waitpid(launch->pid, &status, WNOHANG) == 0) {
		int number = sigwaitinfo(&launch->signals, &info);

		/* The terminal's keys reach the whole group, but a hang-up only its leader. */
		if (number > 0 && number != SIGCHLD &&
		    (info.si_code != SI_KERNEL || number == SIGHUP))
			kill(launch->pid, number);
	}
	return status;
}

int upmu_launch_status(int ending)
{
	return WIFSIGNALED(ending) ? SIGNALLED + WTERMSIG(ending) : WEXITSTATUS(ending);
}
