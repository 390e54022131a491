/* SPDX-License-Identifier: MIT */
/* Runs a user's command as a child, and passes signals and the exit status through. */
#ifndef UPMU_UTIL_LAUNCH_H
#define UPMU_UTIL_LAUNCH_H

#include <signal.h>

struct launch {
	pid_t pid; /* 0 in the child, and -1 if there is none */
	sigset_t signals; /* blocked in the parent from the fork on */
};

/* Returns 0 in both processes, or fork()'s error with a sentence. */
int upmu_launch_fork(struct launch *launch);
/* Returns only on failure, with a sentence and the status that a shell would give. */
int upmu_launch_exec(char *const *command);
/* Returns what waitpid() gave, and upmu_launch_status() makes an exit status of that. */
int upmu_launch_wait(const struct launch *launch);
int upmu_launch_status(int ending);

#endif
