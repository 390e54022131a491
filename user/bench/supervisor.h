/* SPDX-License-Identifier: MIT */
/*
 * Only a parent sees every way in which a process can end, and only a parent can give another exit
 * status. So before the program's constructors run, while it has no thread, device or data that
 * fork() could harm, the process forks. The child is the program, with no handler or hook added.
 * The parent sleeps, passes signals on, and ends as the child did, unless that left a run open.
 */
#ifndef UPMU_BENCH_SUPERVISOR_H
#define UPMU_BENCH_SUPERVISOR_H

#include <stdbool.h>

#define SUPERVISOR_VARIABLE "UPMU_BENCH_SUPERVISOR"

struct upmu_ending {
	const char *how; /* "was killed by signal 11 (Segmentation fault)" */
	bool from_outside; /* as by Ctrl-C, for which no benchmark is to blame */
};

/* Reports a run that the program left open, given the arena's root. */
typedef void upmu_rescue_fn(void *root, const struct upmu_ending *ending);

/* Returns in the program only. Where it does not fork, it still catches exit(). */
void upmu_supervisor_start(upmu_rescue_fn *rescue);
/* Why there is no supervisor, and the cure. NULL if there is one, or if none was wanted. */
const char *upmu_supervisor_missing(void);

#endif
