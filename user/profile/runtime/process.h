/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_PROCESS_H
#define UPMU_PROFILE_RUNTIME_PROCESS_H

#include "state.h"

extern struct process *upmu_prof_process;

static inline void prof_end_process(struct prof_process *block)
{
	if (!block->end)
		block->end = prof_now();
}

/* Sets upmu_prof_file. NULL unless this process is being profiled. */
struct process *upmu_prof_join(void);
void upmu_prof_unloaded(void);

#endif
