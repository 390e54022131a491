/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_PROCESS_H
#define UPMU_PROFILE_RUNTIME_PROCESS_H

#include "state.h"

static inline void prof_end_process(struct prof_process *block)
{
	if (!block->end)
		block->end = prof_now();
}

/* Call it once. Sets upmu_prof_file, or upmu_prof_inert and returns false. */
bool upmu_prof_join(void);
/* Gives the process its block, if it has none. Call it with signals blocked. */
bool upmu_prof_record_process(void);

#endif
