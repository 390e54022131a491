// SPDX-License-Identifier: MIT
/* Joins the profile that the environment names. Without one, the runtime does nothing at all. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "file.h"
#include "object.h"
#include "process.h"

/* The top bits of an epoch tell it from those of the process's ancestors. */
#define GENERATION_SHIFT 52

static void forget_parent(void)
{
	memset(upmu_prof_process, 0, sizeof(*upmu_prof_process));
}

bool upmu_prof_join(void)
{
	struct prof_header *file;

	if (secure_getenv(PROF_ENVIRONMENT) && upmu_prof_find_program())
		upmu_prof_process = upmu_prof_map_memory(sizeof(*upmu_prof_process));
	if (!upmu_prof_process || !upmu_prof_open_file()) {
		upmu_prof_inert = true;
		return false;
	}
	/* Unlike a fork handler, this also covers _Fork() and a bare clone(). */
	if (madvise(upmu_prof_process, sizeof(*upmu_prof_process), MADV_WIPEONFORK))
		pthread_atfork(NULL, NULL, forget_parent);
	file = upmu_prof_file;
	if (file->pid == (uint32_t)getpid() && file->first_process && upmu_prof_map_blocks())
		prof_end_process(prof_at(file, file->first_process));
	return true;
}

bool upmu_prof_record_process(void)
{
	static uint64_t generation;
	struct process *process = upmu_prof_process;
	struct prof_process *block;

	if (__atomic_load_n(&process->block, __ATOMIC_ACQUIRE))
		return true;
	block = upmu_prof_new_block(sizeof(*block));
	if (!block)
		return false;
	block->pid = getpid();
	prof_publish(&block->block, PROF_PROCESS);
	/* Of two threads that race here, one leaves a block that no tree refers to. */
	upmu_prof_lock();
	if (!process->block) {
		__atomic_fetch_add(&process->epoch, ++generation << GENERATION_SHIFT,
				   __ATOMIC_SEQ_CST);
		if (block->pid == upmu_prof_file->pid)
			upmu_prof_file->first_process = prof_offset(upmu_prof_file, block);
		if (!process->nr_clones)
			upmu_prof_plain = process;
		__atomic_store_n(&process->block, block, __ATOMIC_RELEASE);
	}
	upmu_prof_unlock();
	return true;
}
