// SPDX-License-Identifier: MIT
/* The usual path: a call that has been seen before, timed by the clock alone. */
#include "hooks.h"
#include "slow.h"
#include "tree.h"

/*
 * NULL unless the usual path may be taken. A busy mark is far from any difference of two epochs,
 * so one comparison tests both it and the gate.
 */
static inline struct thread *claim_thread(uintptr_t sp)
{
	const struct process *process = upmu_prof_plain;
	struct thread *t;

	if (unlikely(!process))
		return NULL;
	barrier();
	t = upmu_prof_self.thread;
	if (unlikely(t->busy + t->gate != process->epoch))
		return NULL;
	t->busy = sp;
	barrier();
	return t;
}

static inline void release_thread(struct thread *t)
{
	barrier();
	t->busy = 0;
}

/* The overhead is read first: a handler that raises it is far likelier to run after the slow read. */
static inline uint64_t thread_clock(const struct prof_tree *tree)
{
	uint64_t overhead = tree->overhead;

	barrier();
	return prof_now() - overhead;
}

CALLER_SP_USER void fast_enter(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t key,
			       bool zone)
{
	struct thread *t = claim_thread(sp);
	struct prof_node *node;
	struct frame *top;
	uintptr_t height;
	uint32_t offset;

	if (!t)
		goto slow_path;
	top = t->top;
	height = stack_height(t, sp);
	if (zone)
		site = top->site;
	if (unlikely(top >= t->limit || (height >= top->height && site != top->site)))
		goto unusual;
	offset = find_node(t, top->node, key);
	if (unlikely(!offset))
		goto unusual;
	node = node_at(t, offset);
	node->calls++;
	if (unlikely(node->flags & PROF_NODE_SKIPPED)) {
		push_frame(t, top,
			   (struct frame){ function, height, site, top->node, FRAME_UNTIMED });
		t->tree->overhead += t->skipped;
	} else {
		push_frame(t, top, (struct frame){ function, height, site, offset, FRAME_TIMED });
		node->start = thread_clock(t->tree);
	}
	release_thread(t);
	return;
unusual:
	release_thread(t);
slow_path:
	if (!upmu_prof_inert)
		upmu_prof_slow_path(function, site, sp, key, OP_ENTER);
}

CALLER_SP_USER void fast_leave(uintptr_t function, uintptr_t sp)
{
	struct thread *t = claim_thread(sp);
	struct frame *top;

	if (!t)
		goto slow_path;
	top = t->top;
	if (unlikely(top->function != function))
		goto unusual;
	if (likely(top->kind == FRAME_TIMED)) {
		struct prof_tree *tree = t->tree;
		uint64_t now = thread_clock(tree) - t->inner;

		end_call(node_at(t, top->node), now);
		tree->last = now;
		tree->overhead += t->cost;
	}
	t->top = top - 1;
	release_thread(t);
	return;
unusual:
	release_thread(t);
slow_path:
	if (!upmu_prof_inert)
		upmu_prof_slow_path(function, 0, sp, 0, OP_EXIT);
}

__attribute__((aligned(64))) void upmu_prof_enter(void *function, void *site)
{
	fast_enter((uintptr_t)function, (uintptr_t)site, CALLER_SP, CALLER_PC, false);
}

__attribute__((aligned(64))) void upmu_prof_exit(void *function, void *site)
{
	(void)site;
	fast_leave((uintptr_t)function, CALLER_SP);
}

void __cyg_profile_func_enter(void *function, void *site) __attribute__((alias("upmu_prof_enter")));
void __cyg_profile_func_exit(void *function, void *site) __attribute__((alias("upmu_prof_exit")));

/* A zone is an inlined call: it shares the site of the frame that it is in. */
void upmu_prof_zone_begin(struct upmu_zone *zone)
{
	fast_enter((uintptr_t)zone, 0, CALLER_SP, (uintptr_t)zone, true);
}

void upmu_prof_zone_end(struct upmu_zone *zone)
{
	fast_leave((uintptr_t)zone, CALLER_SP);
}

void upmu_zone_begin(struct upmu_zone *zone) __attribute__((alias("upmu_prof_zone_begin")));
void upmu_zone_end(struct upmu_zone *zone) __attribute__((alias("upmu_prof_zone_end")));
