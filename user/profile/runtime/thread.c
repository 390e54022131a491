// SPDX-License-Identifier: MIT
/* Gives a thread its tree and its counters, again after a fork, and takes them back at its end. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bind.h"
#include "calibrate.h"
#include "counters.h"
#include "early.h"
#include "file.h"
#include "hooks.h"
#include "process.h"
#include "slow.h"
#include "thread.h"
#include "tree.h"

#define FIRST_BUCKETS 1024

static const struct binding hooks[] = {
	{ "__cyg_profile_func_enter", upmu_prof_enter },
	{ "__cyg_profile_func_exit", upmu_prof_exit },
	{ "upmu_zone_begin", upmu_prof_zone_begin },
	{ "upmu_zone_end", upmu_prof_zone_end },
	{ NULL, NULL },
};

/* glibc's malloc(), whichever one the program has. */
extern void *libc_malloc(size_t size) __asm__("__libc_malloc") __attribute__((weak));

static pthread_key_t key;
static bool have_key;

static void free_thread(struct thread *t)
{
	if (t->frames)
		munmap(t->frames, t->nr_frames * sizeof(*t->frames));
	if (t->buckets)
		munmap(t->buckets, (t->mask + 1) * sizeof(*t->buckets));
	munmap(t, sizeof(*t));
}

static struct thread *create_thread(struct process *process)
{
	struct thread *t = upmu_prof_map_memory(sizeof(*t));

	if (!t)
		return NULL;
	t->owner = process->block;
	t->file = upmu_prof_file;
	t->counters = t->file->counters;
	t->node_size = prof_node_size(t->counters);
	t->mask = FIRST_BUCKETS - 1;
	t->buckets = upmu_prof_map_memory(FIRST_BUCKETS * sizeof(*t->buckets));
	if (!t->buckets || !upmu_prof_create_stack(t))
		goto fail;
	t->pooled = __atomic_fetch_add(&process->trees, 1, __ATOMIC_RELAXED) >= PROF_OWN_TREES;
	t->tree = upmu_prof_new_block(sizeof(*t->tree) + t->counters * sizeof(int64_t));
	if (!t->tree)
		goto fail;
	t->tree->process = prof_offset(t->file, t->owner);
	t->tree->tid = gettid();
	prof_publish(&t->tree->block, PROF_TREE);
	*t->top = (struct frame){ .height = UINTPTR_MAX,
				  .node = upmu_prof_add_marker(t, 0, PROF_NODE_HIDDEN),
				  .kind = FRAME_ROOT };
	if (t->top->node)
		return t;
fail:
	free_thread(t);
	return NULL;
}

/* Puts an ended thread in the pool, or takes one out if it is NULL. Returns the one left over. */
static struct thread *swap_with_pool(struct process *process, struct thread *t)
{
	for (int i = 0; process->trees > PROF_OWN_TREES && i < PROF_OWN_TREES; i++) {
		struct thread *old = __atomic_load_n(&process->pool[i], __ATOMIC_RELAXED);

		if (!old != !t && __atomic_compare_exchange_n(&process->pool[i], &old, t, false,
							      __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
			return old;
	}
	return t;
}

static void retire_thread(struct thread *t)
{
	t->tree->flags |= PROF_TREE_ENDED;
	upmu_prof_close_counters(t);
	if (!t->pooled || swap_with_pool(upmu_prof_process, t))
		free_thread(t);
}

/* Other keys' destructors may still call hooks, so the thread is kept until the last round. */
static void finish_thread(void *unused)
{
	struct saved_signals signals;
	struct thread *t;

	upmu_prof_slow_path(0, 0, CALLER_SP, 0, OP_FINISH);
	upmu_prof_block_signals(&signals);
	t = signals.thread;
	if (t && ++t->farewells < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
		pthread_setspecific(key, unused);
	} else if (t) {
		prctl(PR_GET_NAME, t->tree->name);
		retire_thread(t);
		signals.thread = NULL;
	}
	upmu_prof_restore_signals(&signals);
}

void upmu_prof_end_clone(struct task *clone)
{
	struct thread *t = task_thread(clone);

	if (t) {
		struct saved_signals signals;

		upmu_prof_block_signals(&signals);
		t->level[t->depth].now = t->tree->last;
		upmu_prof_apply(t, OP_FINISH, NULL);
		t->busy = 0;
		retire_thread(t);
		if (signals.task == clone)
			signals.thread = NULL;
		upmu_prof_restore_signals(&signals);
	}
	upmu_prof_remove_clone(clone);
}

/* Whether its hooks take the way that those of most threads will. */
static bool is_usual(const struct thread *t)
{
	return upmu_prof_plain && t->epoch == upmu_prof_process->epoch &&
	       (t->handle || !t->counters);
}

/* The first thread that can measure the usual costs does so for all. None waits for another. */
static void learn_costs(struct thread *t)
{
	static struct costs usual;
	static bool claimed, known;

	if (__atomic_load_n(&known, __ATOMIC_ACQUIRE)) {
		t->costs = usual;
	} else {
		upmu_prof_calibrate(t);
		if (is_usual(t) && !__atomic_test_and_set(&claimed, __ATOMIC_RELAXED)) {
			usual = t->costs;
			__atomic_store_n(&known, true, __ATOMIC_RELEASE);
		}
	}
	t->inner = t->owner->inner = t->costs.inner;
	t->owner->outer = t->costs.outer;
	t->cost = t->costs.inner + t->costs.outer;
	t->skipped = t->costs.skipped;
}

static void start_thread(struct thread *t, struct task *task)
{
	bool is_clone = task != &upmu_prof_self;

	t->task = task;
	task->tid = gettid();
	/* The C library keeps a thread's descriptor just above its stack; not so the first one's. */
	t->stack_end = is_clone || task->tid == getpid() ? 0 : (uintptr_t)pthread_self();
	t->farewells = 0;
	t->signal_stack = (stack_t){ 0 };
	t->tree->threads++;
	t->tree->flags = 0;
	prctl(PR_GET_NAME, t->tree->name);
	t->gate = GATE_CLOSED;
	upmu_prof_forget_unloaded(t, 0);
	/* A thread with no handle marks all of its counts as invalid. */
	upmu_prof_open_counters(t);
	learn_costs(t);
	if (have_key && !is_clone)
		pthread_setspecific(key, &key);
}

struct thread *upmu_prof_attach(void)
{
	struct thread *parent, *t = NULL;
	struct saved_signals signals;

	upmu_prof_block_signals(&signals);
	parent = signals.thread;
	if (parent)
		upmu_prof_close_counters(parent);
	if (upmu_prof_record_process())
		t = swap_with_pool(upmu_prof_process, NULL) ?: create_thread(upmu_prof_process);
	if (t) {
		start_thread(t, signals.task);
		upmu_prof_replay_early(t);
		if (parent)
			upmu_prof_inherit_calls(t, parent);
		if (t->handle)
			upmu_start(t->handle, &t->level[0].sample);
	} else {
		signals.task->deaf++;
		prof_raise(upmu_prof_file, PROF_UNRECORDED);
	}
	/* A hook that a forking handler interrupted still has the old thread in hand. */
	if (parent && !parent->busy && !parent->depth)
		free_thread(parent);
	signals.thread = t;
	upmu_prof_restore_signals(&signals);
	return t;
}

static void start_child(void)
{
	upmu_prof_slow_path(0, 0, CALLER_SP, 0, OP_SYNC);
}

/*
 * Another library's constructor may reach a hook before the runtime's has run. That hook may be
 * inside the program's own allocator, and then the counters have to wait.
 */
static void join_once(void)
{
	upmu_prof_hooks = hooks;
	if (!upmu_prof_join())
		return;
	have_key = !pthread_key_create(&key, finish_thread);
	pthread_atfork(NULL, NULL, start_child);
	if (malloc == libc_malloc)
		upmu_prof_prepare_counters();
}

bool upmu_prof_start_process(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct saved_signals signals;

	if (upmu_prof_inert || upmu_prof_self.deaf)
		return false;
	upmu_prof_block_signals(&signals);
	pthread_once(&once, join_once);
	upmu_prof_restore_signals(&signals);
	return !upmu_prof_inert;
}

/* Before main() can change the environment, the user or the root folder. */
__attribute__((constructor(101))) static void construct_runtime(void)
{
	struct saved_signals signals;
	struct thread *t;

	upmu_prof_set_started();
	if (!upmu_prof_start_process())
		return;
	upmu_prof_block_signals(&signals);
	upmu_prof_prepare_counters();
	t = signals.thread;
	if (t && t->counters && !t->handle) {
		upmu_prof_open_counters(t);
		learn_costs(t);
		if (t->handle)
			upmu_start(t->handle, &t->level[0].sample);
	}
	upmu_prof_restore_signals(&signals);
	if (!t && upmu_prof_has_early())
		upmu_prof_attach();
}

__attribute__((destructor(101))) static void stop_process(void)
{
	if (!upmu_prof_file || !upmu_prof_process->block)
		return;
	upmu_prof_slow_path(0, 0, CALLER_SP, 0, OP_SYNC);
	prof_end_process(upmu_prof_process->block);
}
