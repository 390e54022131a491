/* SPDX-License-Identifier: MIT */
/*
 * The profiler's runtime. Each thread has a shadow stack of frames in private memory, and a tree
 * of nodes in the file. hooks.c handles a known call with the clock alone; all else takes the slow
 * path.
 *
 * A hook may run anywhere: in a signal handler, inside malloc() or the loader, or in the child of a
 * process with many threads. So it takes no lock of the C library's, gets its memory from mmap(),
 * and calls no cancellation point. What needs more is done when the process starts.
 *
 * A signal handler may run hooks at any instruction of another hook. So a hook marks its thread
 * busy, and a handler that finds the mark builds a bridge: it goes on above the frame that may be
 * half written, under a node of its own, and puts all back when it returns. Whatever does more than
 * add or change a frame and a node runs with signals blocked.
 */
#ifndef UPMU_PROFILE_RUNTIME_STATE_H
#define UPMU_PROFILE_RUNTIME_STATE_H

#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>

#include <upmu.h>

#include "lib/macros.h"
#include "profile/format/store.h"

/* A hook may run before the loader has relocated the runtime, so these bypass the GOT. */
#define DIRECT __attribute__((visibility("hidden")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

/*
 * CALLER_SP is the stack pointer at the call to this function. Clang for arm64 can only tell it in
 * a function that saves no registers, so there the work is left to a CALLER_SP_USER.
 */
#if defined(__clang__) && defined(__aarch64__)
#define CALLER_SP ((uintptr_t)__builtin_frame_address(0) + 16)
#define CALLER_SP_USER static __attribute__((noinline))
#else
#define CALLER_SP ((uintptr_t)__builtin_dwarf_cfa())
#define CALLER_SP_USER static inline __attribute__((always_inline))
#endif
#define CALLER_PC ((uintptr_t)__builtin_return_address(0))

#define MAX_CLONES 1024 /* at once */
#define MAX_LEVELS 8 /* of handlers that interrupted hooks */
#define CACHED_MODULES 16
#define CACHED_FACTS 256
#define GATE_CLOSED UINT64_MAX

enum frame_kind {
	FRAME_TIMED,
	FRAME_UNTIMED, /* skipped or folded; node is the caller's */
	FRAME_BRIDGE, /* site is the frame that was on top */
	FRAME_SWITCH, /* swapcontext() left here; site is its struct suspension */
	FRAME_EXCESS, /* stands for all calls below the deepest frame; site counts them */
	FRAME_ROOT,
};

struct frame {
	uintptr_t function;
	uintptr_t height; /* see stack_height() */
	uintptr_t site; /* the return address, which inlined calls share with their caller */
	uint32_t node;
	uint32_t kind;
};

struct call {
	uintptr_t function; /* or the zone, or the struct suspension */
	uintptr_t site;
	uintptr_t sp;
	uintptr_t key; /* where the hook returns to; for a zone, the zone */
};

struct level {
	uint64_t now; /* the thread's clock, which stands still in the slow path */
	int64_t counts[PROF_MAX_EVENTS];
	struct upmu_sample sample;
	uintptr_t busy; /* what the hook that this level interrupted had set */
	uint64_t paused; /* the clock when it did */
};

/* What is taken off for each call. */
struct costs {
	int64_t inner, outer, skipped;
	int64_t counts[2][PROF_MAX_EVENTS]; /* by OP_ENTER and OP_EXIT */
};

/* A program or library, as it lies in memory. */
struct object {
	uintptr_t start, end, bias;
	const ElfW(Phdr) * segments;
	int nr_segments;
	const char *name; /* the loader's, or "" */
};

struct mapping {
	struct object object;
	struct prof_module *module; /* NULL if the file has no room for it */
	bool introduced; /* the symbol server has seen the module, and its answer is mapped */
};

/* What the kernel schedules: a thread, or a clone() child that shares its parent's memory. */
struct task {
	struct thread *thread; /* see task_thread() */
	pid_t tid; /* 0 for a free place among the clones */
	int deaf; /* while not 0, it gets no thread */
	uint32_t closing; /* its own calls of dlclose() in progress */
	bool foreign_tls; /* its thread-local storage is not the C library's, so it stays deaf */
	int (*start)(void *argument); /* as given to clone() */
	void *argument;
};

/* Reads as zeros in a new child process. */
struct process {
	uint64_t epoch; /* a change sends every thread to the slow path */
	uint32_t unloads; /* how often dlclose() has removed code */
	uint32_t unloading; /* calls of it in progress */
	struct prof_process *block;
	bool lock; /* see upmu_prof_lock() */
	uint32_t trees, nr_clones, clones_end;
	struct thread *pool[PROF_OWN_TREES]; /* ended threads whose trees others take over */
	struct task clones[MAX_CLONES];
};

/* What it took a search to learn about a place in the code and another address. */
struct fact {
	uintptr_t key, other, value;
};

struct thread {
	/* All that the usual path reads. */
	uintptr_t busy; /* the stack pointer of the hook in progress, or 0 */
	uint64_t gate; /* the process's epoch if the usual path may be taken */
	uint32_t *buckets;
	struct frame *top, *limit;
	struct prof_header *file;
	struct prof_tree *tree;
	uintptr_t stack_end;
	uint32_t mask;
	int64_t inner, cost, skipped;

	uint64_t epoch;
	struct prof_process *owner;
	struct task *task;
	struct frame *frames, *end; /* a handler cannot move them, and goes on from limit to end */
	uint32_t nr_frames, unloads;
	uint64_t switched; /* the clock at the last swapcontext() */
	bool pinned; /* a hook was left half done by a switch of stacks, and may yet go on */
	bool calibrating, pooled, full;
	int farewells, depth;
	unsigned int bridges; /* built so far */
	uint32_t counters, node_size, nodes;
	struct upmu *handle;
	struct prof_nodes *block;
	struct prof_question *question;
	stack_t signal_stack;
	unsigned int next_mapping;
	struct mapping mappings[CACHED_MODULES]; /* the first is the program's */
	struct costs costs;
	struct level level[MAX_LEVELS];
	struct level previous; /* while calibrating: the first level, one hook ago */
	struct fact facts[CACHED_FACTS];
	char scratch[2 * PATH_MAX] __attribute__((aligned(16))); /* while signals are blocked */
};

struct saved_signals {
	uint64_t mask;
	int error;
	struct task *task;
	struct thread *thread; /* what the task gets when they are restored */
};

/* Stands for no thread, so that the hooks need not test for NULL: it is always busy. */
extern const uint64_t upmu_prof_no_thread[2];
/* The calling thread's. A clone() child sees its parent's here, or has no such storage at all. */
extern THREAD_LOCAL struct task upmu_prof_self;
/* Set once it is known that "upmu profile" did not start this process. */
extern DIRECT bool upmu_prof_inert;
/* Both are NULL until the process has joined a profile. */
extern struct prof_header *upmu_prof_file;
extern DIRECT struct process *upmu_prof_process;
/* The process too, but NULL whenever the hooks must not rely on upmu_prof_self. */
extern DIRECT struct process *upmu_prof_plain;

/* NULL until the task's first hook, and while it has signals blocked. */
static inline struct thread *task_thread(const struct task *task)
{
	return task->thread == (const void *)upmu_prof_no_thread ? NULL : task->thread;
}

/* A hook that a handler interrupted holds pointers into the thread's frames and buckets. */
static inline bool may_move_tables(const struct thread *t)
{
	return !t->depth && !t->pinned;
}

static inline bool object_holds(const struct object *object, uintptr_t address)
{
	return address >= object->start && address < object->end;
}

static inline struct prof_node *node_at(const struct thread *t, uint32_t offset)
{
	return prof_at(t->file, offset);
}

static inline struct prof_counts *node_counts(struct prof_node *node)
{
	return (struct prof_counts *)(node + 1);
}

/* The caller's. While there are clones this takes a system call, and makes a new task one. */
struct task *upmu_prof_task(void);
/* Sends all hooks to the slow path for as long as the clone exists. NULL if there are too many. */
struct task *upmu_prof_add_clone(pid_t tid);
void upmu_prof_remove_clone(struct task *clone);

/* Until they are restored, errno is safe and the caller's hooks do nothing. These calls nest. */
void upmu_prof_block_signals(struct saved_signals *signals);
void upmu_prof_restore_signals(const struct saved_signals *signals);
/* One lock for the process, held briefly and with signals blocked. A child finds it free. */
void upmu_prof_lock(void);
void upmu_prof_unlock(void);

/* Zeroed private memory, for munmap(); NULL if there is none. */
void *upmu_prof_map_memory(size_t size);
void upmu_prof_set_gate(struct thread *t);

#endif
