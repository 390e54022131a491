/* SPDX-License-Identifier: MIT */
/*
 * The profiler's runtime. Each thread has a shadow stack of frames in private memory, and a tree
 * of nodes in the file. hooks.c handles a known call with the clock alone; all else takes the slow path.
 *
 * A signal handler may run hooks at any instruction of another hook. So a hook marks its thread
 * busy, and a handler that finds the mark builds a bridge: it goes on above the frame that may be
 * half written, under a node of its own, and puts all back when it returns. Whatever does more than
 * add or change a frame and a node runs with signals blocked.
 */
#ifndef UPMU_PROFILE_RUNTIME_STATE_H
#define UPMU_PROFILE_RUNTIME_STATE_H

#include <limits.h>
#include <signal.h>
#include <stdbool.h>

#include <upmu.h>

#include "lib/macros.h"
#include "profile/format/store.h"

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

#define MAX_BUCKETS (1U << 21)
#define MAX_LEVELS 8 /* of handlers that interrupted hooks */
#define CACHED_MODULES 16
#define CACHED_CATCHES 256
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

struct mapping {
	uintptr_t start, end, bias;
	struct prof_module *module;
	bool permanent;
};

/* Reads as zeros in a new child process. */
struct process {
	uint64_t epoch; /* changes when code was unloaded */
	struct prof_process *block;
	uint32_t trees;
	struct thread *pool[PROF_OWN_TREES]; /* ended threads whose trees others take over */
};

struct thread {
	/* All that the usual path reads. */
	uintptr_t busy; /* the stack pointer of the hook in progress, or 0 */
	uint64_t gate; /* the process's epoch if the usual path may be taken */
	struct process *process;
	struct frame *top, *limit;
	struct prof_header *file;
	struct prof_tree *tree;
	uintptr_t stack_end;
	uint32_t mask;
	int64_t inner, cost, skipped;

	uint64_t epoch;
	struct prof_process *owner;
	bool calibrating, pooled, full;
	int farewells, depth;
	unsigned int bridges; /* built so far */
	uint32_t counters, node_size, nodes;
	struct upmu *handle;
	struct prof_nodes *block;
	struct prof_question *question;
	stack_t signal_stack;
	unsigned int next_mapping;
	struct mapping mappings[CACHED_MODULES];
	struct level level[MAX_LEVELS];
	struct level previous; /* while calibrating: the first level, one hook ago */
	struct {
		uintptr_t key, catcher;
		bool left;
	} catches[CACHED_CATCHES];
	char text[2 * PATH_MAX];

	/* Address space only, until used. */
	uint32_t buckets[MAX_BUCKETS];
	struct frame frames[PROF_MAX_DEPTH + 4 * MAX_LEVELS];
};

struct saved_signals {
	sigset_t mask;
	int error, cancel;
};

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* NULL until the thread's first hook, and while it has signals blocked. */
extern THREAD_LOCAL struct thread *upmu_prof_self;
/* Why a thread with no upmu_prof_self must not get one; 0 if it may. */
extern THREAD_LOCAL int upmu_prof_deaf;
/* Set once it is known that "upmu profile" did not start this process. */
extern bool upmu_prof_inert;
extern struct prof_header *upmu_prof_file;
extern struct costs upmu_prof_costs;

static inline bool mapping_holds(const struct mapping *mapping, uintptr_t address)
{
	return address >= mapping->start && address < mapping->end;
}

static inline struct prof_node *node_at(const struct thread *t, uint32_t offset)
{
	return prof_at(t->file, offset);
}

static inline struct prof_counts *node_counts(struct prof_node *node)
{
	return (struct prof_counts *)(node + 1);
}

void upmu_prof_block_signals(struct saved_signals *signals);
void upmu_prof_restore_signals(const struct saved_signals *signals, struct thread *t);
void upmu_prof_set_gate(struct thread *t);

#endif
