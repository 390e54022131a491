// SPDX-License-Identifier: MIT
/* A child with CLONE_VM has its parent's memory, and unless it is a thread, its thread-locals. */
#include <sched.h>
#include <stdarg.h>
#include <unistd.h>

#include "interpose.h"
#include "profile/runtime/thread.h"

/* A clone's tid, until it has started. */
#define UNBORN (-1)

INTERPOSE(int, clone, int (*)(void *), void *, int, void *, ...);

/* For a child whose parent waits for it, and so can clean up however it ends. */
static int run_clone(void *data)
{
	struct task *clone = data;

	__atomic_store_n(&clone->tid, gettid(), __ATOMIC_RELAXED);
	return clone->start(clone->argument);
}

static int run_and_end_clone(void *data)
{
	int status = run_clone(data);

	upmu_prof_end_clone(data);
	return status;
}

int own_clone(int (*start)(void *), void *stack, int flags, void *argument, ...)
{
	pid_t *parent_tid, *child_tid;
	struct task *clone = NULL;
	va_list rest;
	void *tls;
	int result;

	/* As in the C library, these are read whether or not the flags call for them. */
	va_start(rest, argument);
	parent_tid = va_arg(rest, pid_t *);
	tls = va_arg(rest, void *);
	child_tid = va_arg(rest, pid_t *);
	va_end(rest);
	if (upmu_prof_file && start && flags & CLONE_VM) {
		upmu_prof_task()->tid = gettid();
		clone = upmu_prof_add_clone(UNBORN);
	}
	if (!clone)
		return REAL(clone)(start, stack, flags, argument, parent_tid, tls, child_tid);
	clone->start = start;
	clone->argument = argument;
	if (flags & CLONE_SETTLS) {
		clone->foreign_tls = true;
		clone->deaf = 1;
	}
	result = REAL(clone)(flags & CLONE_VFORK ? run_clone : run_and_end_clone, stack, flags,
			     clone, parent_tid, tls, child_tid);
	if (result < 0 || flags & CLONE_VFORK)
		upmu_prof_end_clone(clone);
	return result;
}
