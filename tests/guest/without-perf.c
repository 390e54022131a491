// SPDX-License-Identifier: MIT
/*
 * without-perf fail|kill COMMAND...: runs it under a seccomp filter that makes perf_event_open fail,
 * as a container's does, or kill its caller, as systemd's does.
 */
#include <string.h>
#include <unistd.h>

#include "seccomp.h"

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: without-perf fail|kill COMMAND...");
	if (!strcmp(argv[1], "kill"))
		filter_syscall(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
	else
		deny_syscall(SYS_perf_event_open);
	execvp(argv[2], argv + 2);
	err(2, "%s", argv[2]);
}
