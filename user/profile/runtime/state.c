// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "state.h"

#define NO_THREAD ((struct thread *)upmu_prof_no_thread)

const uint64_t upmu_prof_no_thread[2] = { GATE_CLOSED, GATE_CLOSED };
THREAD_LOCAL struct task upmu_prof_self = { .thread = NO_THREAD };
bool upmu_prof_inert;
struct prof_header *upmu_prof_file;
struct process *upmu_prof_process, *upmu_prof_plain;

/* Unlike pthread_sigmask(), this holds back asynchronous cancellation too. */
static void set_signal_mask(uint64_t mask, uint64_t *old)
{
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, old, sizeof(mask));
}

void upmu_prof_lock(void)
{
	while (__atomic_test_and_set(&upmu_prof_process->lock, __ATOMIC_ACQUIRE))
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000 }, NULL);
}

void upmu_prof_unlock(void)
{
	__atomic_clear(&upmu_prof_process->lock, __ATOMIC_RELEASE);
}

static struct task *find_clone(pid_t tid)
{
	struct process *process = upmu_prof_process;

	for (uint32_t i = 0; i < process->clones_end; i++) {
		if (__atomic_load_n(&process->clones[i].tid, __ATOMIC_RELAXED) == tid)
			return &process->clones[i];
	}
	return NULL;
}

struct task *upmu_prof_add_clone(pid_t tid)
{
	struct process *process = upmu_prof_process;
	struct task *clone;
	uint64_t mask;

	set_signal_mask(UINT64_MAX, &mask);
	upmu_prof_lock();
	clone = find_clone(0);
	if (!clone && process->clones_end < MAX_CLONES)
		clone = &process->clones[process->clones_end++];
	if (clone)
		*clone = (struct task){ .tid = tid };
	else
		prof_raise(upmu_prof_file, PROF_CLONE_LOST);
	/* One that got no place is never removed, so the hooks stay careful for good. */
	process->nr_clones++;
	upmu_prof_plain = NULL;
	upmu_prof_unlock();
	set_signal_mask(mask, NULL);
	return clone;
}

void upmu_prof_remove_clone(struct task *clone)
{
	uint64_t mask;

	set_signal_mask(UINT64_MAX, &mask);
	upmu_prof_lock();
	clone->tid = 0;
	if (!--upmu_prof_process->nr_clones)
		upmu_prof_plain = upmu_prof_process;
	upmu_prof_unlock();
	set_signal_mask(mask, NULL);
}

struct task *upmu_prof_task(void)
{
	static struct task unrecorded = { .deaf = 1 };
	struct task *clone;
	pid_t tid;

	if (!upmu_prof_process || !upmu_prof_process->nr_clones)
		return &upmu_prof_self;
	tid = gettid();
	clone = find_clone(tid);
	if (clone)
		return clone;
	if (!upmu_prof_self.tid || upmu_prof_self.tid == tid)
		return &upmu_prof_self;
	if (upmu_prof_process->nr_clones <= MAX_CLONES)
		clone = upmu_prof_add_clone(tid);
	return clone ?: &unrecorded;
}

void upmu_prof_block_signals(struct saved_signals *signals)
{
	set_signal_mask(UINT64_MAX, &signals->mask);
	signals->error = errno;
	signals->task = upmu_prof_task();
	signals->thread = task_thread(signals->task);
	signals->task->thread = NO_THREAD;
	__atomic_fetch_add(&signals->task->deaf, 1, __ATOMIC_RELAXED);
}

void upmu_prof_restore_signals(const struct saved_signals *signals)
{
	signals->task->thread = signals->thread ?: NO_THREAD;
	__atomic_fetch_sub(&signals->task->deaf, 1, __ATOMIC_RELAXED);
	/* A clone shares errno with its parent, which may have set it meanwhile. */
	if (signals->task == &upmu_prof_self)
		errno = signals->error;
	set_signal_mask(signals->mask, NULL);
}

void *upmu_prof_map_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void upmu_prof_set_gate(struct thread *t)
{
	t->gate = t->depth || t->counters ? GATE_CLOSED : t->epoch;
}
