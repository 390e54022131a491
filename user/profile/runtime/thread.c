// SPDX-License-Identifier: MIT
/* Gives a thread its tree and its counters, again after a fork, and takes them back at its end. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bind.h"
#include "calibrate.h"
#include "hooks.h"
#include "process.h"
#include "slow.h"
#include "thread.h"
#include "tree.h"

#define FIRST_BUCKETS 1024

static const struct hook_binding hooks[] = {
	{ "__cyg_profile_func_enter", upmu_prof_enter },
	{ "__cyg_profile_func_exit", upmu_prof_exit },
	{ "upmu_zone_begin", upmu_prof_zone_begin },
	{ "upmu_zone_end", upmu_prof_zone_end },
	{ NULL, NULL },
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static bool have_key;
static THREAD_LOCAL struct thread *first_thread;

static struct thread *create_thread(struct process *process)
{
	struct prof_header *file = upmu_prof_file;
	struct thread *t = mmap(NULL, sizeof(*t), PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (t == MAP_FAILED)
		return NULL;
	madvise(t, sizeof(*t), MADV_NOHUGEPAGE);
	t->process = process;
	t->owner = process->block;
	t->epoch = process->epoch;
	t->file = file;
	t->counters = file->counters;
	t->node_size = prof_node_size(t->counters);
	t->mask = FIRST_BUCKETS - 1;
	t->top = t->frames;
	t->limit = t->frames + PROF_MAX_DEPTH;
	t->pooled = __atomic_fetch_add(&process->trees, 1, __ATOMIC_RELAXED) >= PROF_OWN_TREES;
	t->tree = upmu_prof_allocate(file, sizeof(*t->tree) + t->counters * sizeof(int64_t));
	if (t->tree) {
		t->tree->process = prof_offset(file, t->owner);
		t->tree->tid = gettid();
		prof_publish(&t->tree->block, PROF_TREE);
		*t->top = (struct frame){ .height = UINTPTR_MAX,
					  .node = upmu_prof_add_marker(t, 0, PROF_NODE_HIDDEN),
					  .kind = FRAME_ROOT };
	}
	if (t->top->node)
		return t;
	munmap(t, sizeof(*t));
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

/* Other keys' destructors may still call hooks, so the thread is kept until the last round. */
static void finish_thread(void *unused)
{
	struct saved_signals signals;
	struct thread *t = upmu_prof_self;

	/* In the last round libupmu has disowned the counters, so a read there would be flagged. */
	if (t && (!t->farewells || t->top != t->frames))
		upmu_prof_slow_path(0, 0, CALLER_SP, 0, OP_FINISH);
	t = upmu_prof_self;
	if (!t)
		return;
	if (++t->farewells < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
		pthread_setspecific(key, unused);
		return;
	}
	upmu_prof_block_signals(&signals);
	prctl(PR_GET_NAME, t->tree->name);
	t->tree->flags |= PROF_TREE_ENDED;
	upmu_close(t->handle);
	if (!t->pooled || swap_with_pool(t->process, t))
		munmap(t, sizeof(*t));
	upmu_prof_restore_signals(&signals, NULL);
}

static void start_child(void)
{
	upmu_prof_slow_path(0, 0, CALLER_SP, 0, OP_SYNC);
}

static void prepare_process(void)
{
	upmu_prof_hooks = hooks;
	have_key = !pthread_key_create(&key, finish_thread);
	/* Later than libupmu's own handler, so that a child opens its counters after that has run. */
	pthread_atfork(NULL, NULL, start_child);
	upmu_prof_self = first_thread;
	upmu_prof_calibrate(first_thread, &upmu_prof_costs);
	upmu_prof_self = NULL;
}

static void start_thread(struct thread *t)
{
	struct upmu_options options = { .size = sizeof(options),
					.flags = t->file->open_flags,
					.scope = UPMU_SCOPE_THREAD };
	const struct costs *costs = &upmu_prof_costs;

	/* The C library keeps a thread's descriptor just above its stack; not so the first one's. */
	t->stack_end = gettid() == getpid() ? 0 : (uintptr_t)pthread_self();
	t->farewells = 0;
	t->signal_stack = (stack_t){ 0 };
	t->tree->threads++;
	t->tree->flags = 0;
	prctl(PR_GET_NAME, t->tree->name);
	upmu_prof_set_gate(t);
	/* A thread with no handle marks all of its counts as invalid. */
	if (t->counters)
		upmu_open(&t->handle, prof_at(t->file, t->file->open_events), &options);
	first_thread = t;
	pthread_once(&once, prepare_process);
	t->inner = t->owner->inner = costs->inner;
	t->owner->outer = costs->outer;
	t->cost = costs->inner + costs->outer;
	t->skipped = costs->skipped;
	if (have_key)
		pthread_setspecific(key, &key);
}

struct thread *upmu_prof_attach(void)
{
	struct thread *parent = upmu_prof_self, *t = NULL;
	struct process *process;
	struct saved_signals signals;

	upmu_prof_block_signals(&signals);
	if (parent) {
		upmu_close(parent->handle);
		parent->handle = NULL;
	}
	process = upmu_prof_join();
	if (process)
		t = swap_with_pool(process, NULL) ?: create_thread(process);
	if (t) {
		start_thread(t);
		if (parent)
			upmu_prof_inherit_calls(t, parent);
		if (t->handle)
			upmu_start(t->handle, &t->level[0].sample);
	} else {
		upmu_prof_deaf++;
		if (process)
			prof_raise(upmu_prof_file, PROF_UNRECORDED);
	}
	/* A hook that a forking handler interrupted still has the old thread in hand. */
	if (parent && !parent->busy && !parent->depth)
		munmap(parent, sizeof(*parent));
	upmu_prof_restore_signals(&signals, t);
	return t;
}

__attribute__((destructor)) static void stop_process(void)
{
	if (!upmu_prof_file || !upmu_prof_process->block)
		return;
	upmu_prof_slow_path(0, 0, CALLER_SP, 0, OP_SYNC);
	prof_end_process(upmu_prof_process->block);
}
