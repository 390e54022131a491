// SPDX-License-Identifier: MIT
/*
 * without-perf fail|kill COMMAND...: runs it under a seccomp filter that makes perf_event_open fail,
 * as a container's does, or kill its caller, as systemd's does.
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/macros.h"

static void forbid_perf(unsigned int action)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(2, "seccomp");
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: without-perf fail|kill COMMAND...");
	forbid_perf(strcmp(argv[1], "kill") ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS);
	execvp(argv[2], argv + 2);
	err(2, "%s", argv[2]);
}
