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
#ifndef UPMU_PROFILE_RUNTIME_RUNTIME_H
#define UPMU_PROFILE_RUNTIME_RUNTIME_H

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
#define MAX_SUSPENDED 16 /* frames that a coroutine takes along */
#define CACHED_MODULES 16
#define CACHED_CATCHES 256
#define GATE_CLOSED UINT64_MAX

struct upmu_zone;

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

enum operation {
	OP_ENTER,
	OP_EXIT,
	OP_JUMP, /* to sp */
	OP_CATCH, /* at key */
	OP_SUSPEND,
	OP_RESUME,
	OP_FINISH, /* the thread is ending */
	OP_SYNC, /* only bring the file up to date */
};

struct call {
	uintptr_t function; /* or the zone, or the struct suspension */
	uintptr_t site;
	uintptr_t sp;
	uintptr_t key; /* where the hook returns to; for a zone, the zone */
};

/* Lives on the stack of a coroutine that is not running. */
struct suspension {
	struct frame *mark;
	int count;
	struct call call[MAX_SUSPENDED]; /* innermost first */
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
extern struct costs upmu_prof_costs;

/* Orders stack pointers so that every other stack lies below the thread's own. */
static inline uintptr_t stack_height(const struct thread *t, uintptr_t sp)
{
	return sp - t->stack_end;
}

static inline struct prof_node *node_at(const struct thread *t, uint32_t offset)
{
	return prof_at(t->file, offset);
}

static inline struct prof_counts *node_counts(struct prof_node *node)
{
	return (struct prof_counts *)(node + 1);
}

/* Neighbouring parents get neighbouring buckets: a walk in the order of creation streams. */
static inline uint32_t *bucket(struct thread *t, uint32_t parent, uintptr_t key)
{
	return &t->buckets[((key * 0x9e3779b97f4a7c15 >> 40) + parent / PROF_ALIGN) & t->mask];
}

static inline uint32_t find_node(struct thread *t, uint32_t parent, uintptr_t key)
{
	uint32_t offset = *bucket(t, parent, key);

	while (likely(offset)) {
		const struct prof_node *node = node_at(t, offset);

		if (likely(node->key == key && node->parent == parent))
			break;
		offset = node->next;
	}
	return offset;
}

static inline void push_frame(struct thread *t, struct frame *top, struct frame frame)
{
	top[1] = frame;
	barrier();
	t->top = top + 1;
}

static inline void end_call(struct prof_node *node, uint64_t now)
{
	int64_t time = now - node->start;

	node->start = 0;
	barrier();
	node->total += time;
	if (unlikely(time < node->min))
		node->min = time;
	if (unlikely(time > node->max))
		node->max = time;
}

/* hooks.c: the hooks, by names that are never looked up at run time */
void upmu_prof_enter(void *function, void *site);
void upmu_prof_exit(void *function, void *site);
void upmu_prof_zone_begin(struct upmu_zone *zone);
void upmu_prof_zone_end(struct upmu_zone *zone);

/* bind.c: dynamic is the object's PT_DYNAMIC segment */
void upmu_prof_bind_hooks(const struct mapping *mapping, const void *dynamic);

/* slow.c */
void upmu_prof_slow_path(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t key,
			 enum operation op);
void upmu_prof_set_gate(struct thread *t);
bool upmu_prof_on_signal_stack(struct thread *t);

/* stack.c */
void upmu_prof_apply(struct thread *t, enum operation op, const struct call *call);
/* Opens a call again, in a child process or a resumed coroutine, without counting it. */
void upmu_prof_reopen(struct thread *t, const struct call *call);

/* tree.c: each returns a node, or 0 if the file is full */
uint32_t upmu_prof_add_node(struct thread *t, uint32_t parent, const struct call *call);
uint32_t upmu_prof_add_marker(struct thread *t, uint32_t parent, uint16_t flags);
void upmu_prof_forget_unloaded(struct thread *t);

/* module.c: false unless the thread already knows all that upmu_prof_identify() would ask */
bool upmu_prof_recognize(struct thread *t, const struct call *call, struct prof_node *node);
/* Call this one with signals blocked. */
void upmu_prof_identify(struct thread *t, const struct call *call, struct prof_node *node);
bool upmu_prof_left_by_catch(struct thread *t, uintptr_t key, uintptr_t catcher);

/* mapping.c: NULL if address is in no loaded object */
const struct mapping *upmu_prof_mapping(struct thread *t, uintptr_t address);
/* Needs no blocked signals, though a handler may change the result. NULL too if it is not at hand. */
const struct mapping *upmu_prof_cached_mapping(const struct thread *t, uintptr_t address);
bool upmu_prof_is_permanent(struct thread *t, uintptr_t address);

/* process.c */
void upmu_prof_block_signals(struct saved_signals *signals);
void upmu_prof_restore_signals(const struct saved_signals *signals, struct thread *t);
/* NULL unless this process is being profiled. */
struct process *upmu_prof_process(struct prof_header **file);
void upmu_prof_unloaded(void);

/* thread.c: gives the caller a thread in this process, or returns NULL */
struct thread *upmu_prof_attach(void);

/* calibrate.c */
void upmu_prof_calibrate(struct thread *t, struct costs *costs);

/* jump.c */
void upmu_prof_jump(const void *jmpbuf);

#endif
