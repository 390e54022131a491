// SPDX-License-Identifier: MIT
/* Gives each thread its counters, at no cost to the program's allocator or its descriptors. */
#include <fcntl.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/template.h"
#include "counters.h"
#include "file.h"

/* The kernel's table of descriptors is as long as the highest, and each fork copies it. */
#define HIGHEST_LIMIT 65536
/* A limit that is this ample, with no room above it, has a quarter to spare. */
#define AMPLE_LIMIT 16384

struct descriptor_move {
	int fd, result;
};

/* The runtime interposes clone() itself. */
int libc_clone(int (*start)(void *), void *stack, int flags, void *argument,
	       ...) __asm__("__clone");

static struct upmu *template;

void upmu_prof_prepare_counters(void)
{
	struct prof_header *file = upmu_prof_file;
	struct upmu_options options = { .size = sizeof(options),
					.flags = file->open_flags,
					.scope = UPMU_SCOPE_THREAD };

	if (!template && file->counters && upmu_prof_map_blocks())
		__atomic_store_n(&template,
				 upmu_template_open(prof_at(file, file->open_events), &options),
				 __ATOMIC_RELEASE);
}

/* Runs in a task that has the process's descriptors, but limits of its own. */
static int duplicate_above_limit(void *data)
{
	struct descriptor_move *move = data;
	struct rlimit limit;
	rlim_t first;

	getrlimit(RLIMIT_NOFILE, &limit);
	first = limit.rlim_cur;
	/* Only a privileged process may raise the hard limit. */
	if (limit.rlim_max == first)
		limit.rlim_max += HIGHEST_LIMIT;
	limit.rlim_cur = limit.rlim_max;
	if (!setrlimit(RLIMIT_NOFILE, &limit))
		move->result = (int)syscall(SYS_fcntl, move->fd, F_DUPFD_CLOEXEC, first);
	return 0;
}

/*
 * A descriptor above the program's limit takes no number that open() could return, and neither
 * dup2() nor a loop that closes all it may have reaches it. Raising the limit for a moment would
 * show in other threads and their children, so a short-lived task does it.
 */
static int move_descriptor(int fd, void *thread)
{
	struct descriptor_move move = { fd, -1 };
	struct thread *t = thread;
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur <= HIGHEST_LIMIT) {
		int child = libc_clone(duplicate_above_limit, t->scratch + sizeof(t->scratch),
				       CLONE_VM | CLONE_FILES | CLONE_VFORK, &move);

		if (child > 0)
			syscall(SYS_wait4, child, NULL, __WCLONE, NULL);
	}
	if (move.result < 0 && limit.rlim_cur >= AMPLE_LIMIT)
		move.result = (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC,
					   MIN(limit.rlim_cur, HIGHEST_LIMIT) / 4 * 3);
	if (move.result < 0)
		prof_raise(t->file, PROF_NO_DESCRIPTORS);
	return move.result;
}

void upmu_prof_open_counters(struct thread *t)
{
	const struct upmu *model = __atomic_load_n(&template, __ATOMIC_ACQUIRE);

	/* A clone's counts are invalid in any case, and it may share its parent's descriptors. */
	t->handle = NULL;
	if (model && t->task == &upmu_prof_self)
		t->handle = upmu_template_copy(model, move_descriptor, t);
}

void upmu_prof_close_counters(struct thread *t)
{
	if (t->handle)
		upmu_template_release(t->handle, t->owner != upmu_prof_process->block);
	t->handle = NULL;
}
