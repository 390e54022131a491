/* SPDX-License-Identifier: MIT */
/* A process of its own, for a check that may fault or never get a CPU. */
#ifndef UPMU_SELFTEST_CHILD_H
#define UPMU_SELFTEST_CHILD_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Zeroed memory that children write their results to. munmap() frees it. */
void *child_shared_memory(size_t size);
/* fork(), for a child that dies with its parent and leaves no core file. */
pid_t child_fork(void);
/*
 * Waits for the child, and kills it when upmu_monotonic_ns() passes the deadline. Returns 0 if it
 * exited, the number of the signal that ended it, or -ETIMEDOUT.
 */
int child_wait(pid_t child, uint64_t deadline);

#endif
