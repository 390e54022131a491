/* SPDX-License-Identifier: MIT */
/* For test programs, on the host too, that must do without a system call or without all of them. */
#ifndef UPMU_TESTS_SECCOMP_H
#define UPMU_TESTS_SECCOMP_H

#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static inline void filter_syscall(unsigned int number, unsigned int action, unsigned int otherwise)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, otherwise),
	};
	const struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(2, "seccomp");
}

static inline void deny_syscall(unsigned int number)
{
	filter_syscall(number, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
}

/* From here on, any system call but exit_group kills the process. */
static inline void forbid_syscalls(void)
{
	filter_syscall(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
}

#endif
