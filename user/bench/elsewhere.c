// SPDX-License-Identifier: MIT
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <upmu.h>

#include "elsewhere.h"
#include "util/format.h"

#define MOST_GENERATIONS 8

static int64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * 1000000000 + time.tv_usec * 1000;
}

static int64_t process_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return 0;
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Of those that nobody has waited for yet, such as a server at the other end of a pipe. */
static int64_t descendants_ns(pid_t pid, int generations) /* NOLINT(misc-no-recursion) */
{
	int64_t ns = 0;
	glob_t lists;

	if (!generations ||
	    glob(upmu_word("/proc/%d/task/*/children", pid).text, GLOB_NOSORT, NULL, &lists))
		return 0;
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		FILE *list = fopen(lists.gl_pathv[i], "re");
		pid_t child;

		if (!list)
			continue;
		while (fscanf(list, "%d", &child) == 1) /* NOLINT(cert-err34-c) */
			ns += process_ns(child) + descendants_ns(child, generations - 1);
		fclose(list);
	}
	globfree(&lists);
	return ns;
}

static int64_t children_ns(void)
{
	struct rusage reaped;
	siginfo_t info;
	int64_t ns;

	getrusage(RUSAGE_CHILDREN, &reaped);
	ns = timeval_ns(reaped.ru_utime) + timeval_ns(reaped.ru_stime);
	/* This reaps nothing, and fails at once in a process that has no child. */
	if (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL))
		ns += descendants_ns(getpid(), MOST_GENERATIONS);
	return ns;
}

int64_t upmu_elsewhere_most(void)
{
	int64_t children = children_ns();
	int64_t thread = (int64_t)upmu_thread_cpu_ns();

	return children + (int64_t)upmu_process_cpu_ns() - thread;
}

int64_t upmu_elsewhere_least(void)
{
	int64_t process = (int64_t)upmu_process_cpu_ns();
	int64_t thread = (int64_t)upmu_thread_cpu_ns();

	return children_ns() + process - thread;
}
