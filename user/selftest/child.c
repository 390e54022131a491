// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <upmu.h>

#include "child.h"
#include "lib/cpus.h"
#include "util/alloc.h"

void *child_shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return upmu_xalloc_check(memory == MAP_FAILED ? NULL : memory);
}

pid_t child_fork(void)
{
	pid_t parent = getpid(), child;

	/* If it were ignored, the child's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (child)
		return child;
	prctl(PR_SET_DUMPABLE, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	return 0;
}

int child_wait(pid_t child, uint64_t deadline)
{
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		if (upmu_monotonic_ns() < deadline) {
			usleep(5000);
			continue;
		}
		kill(child, SIGKILL);
		/* A process has to run in order to die, and its own core will not let it. */
		upmu_cpu_pin(child, sched_getcpu());
		waitpid(child, NULL, 0);
		return -ETIMEDOUT;
	}
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}
