// SPDX-License-Identifier: MIT
/*
 * Every hook but the usual one. The clock and the counters are stopped on the way in and started
 * on the way out, so what the slow path does in between costs the program nothing, whatever it is.
 */
#include <string.h>

#include "slow.h"
#include "thread.h"
#include "tree.h"

/* A handler that jumped out of a hook leaves the thread marked busy, and the stack tells. */
static bool interrupts_hook(struct thread *t, enum operation op, uintptr_t sp)
{
	if (op == OP_FINISH)
		return false;
	if (stack_height(t, sp) < stack_height(t, t->busy))
		return true;
	if (!upmu_prof_on_signal_stack(t))
		return false;
	return sp - (uintptr_t)t->signal_stack.ss_sp < t->signal_stack.ss_size;
}

static bool build_bridge(struct thread *t, uint64_t entry)
{
	struct frame *top = t->top;
	struct saved_signals signals;
	uint32_t caller = top->node, node;

	if (t->depth + 1 == MAX_LEVELS || top > t->limit) {
		t->tree->too_deep++;
		return false;
	}
	upmu_prof_block_signals(&signals);
	t->bridges++;
	if (top->kind == FRAME_TIMED && !node_at(t, caller)->start && node_at(t, caller)->parent)
		caller = node_at(t, caller)->parent;
	node = upmu_prof_add_marker(t, caller, PROF_NODE_SIGNAL);
	if (node) {
		struct level *level = &t->level[++t->depth];

		level->busy = t->busy;
		level->paused = entry - t->tree->overhead;
		if (!top[1].node)
			top[1].node = top->node;
		push_frame(t, top + 1,
			   (struct frame){ 0, UINTPTR_MAX, (uintptr_t)top, node, FRAME_BRIDGE });
		upmu_prof_set_gate(t);
		if (t->handle)
			upmu_start(t->handle, &level->sample);
	} else {
		t->tree->folded++;
	}
	upmu_prof_restore_signals(&signals, t);
	return node;
}

/* The interrupted hook goes on as if no time had passed. */
static void leave_bridge(struct thread *t)
{
	const struct level *level = &t->level[t->depth];
	struct frame *top = (struct frame *)t->top->site;
	uintptr_t busy = level->busy;

	t->tree->overhead = prof_now() - level->paused;
	barrier();
	t->depth--;
	upmu_prof_set_gate(t);
	t->top = top;
	barrier();
	t->busy = busy;
}

static void stop_counters(struct thread *t, struct level *level, enum operation op)
{
	uint32_t invalid = UINT32_MAX, flags = UPMU_F_MISSING;
	const int64_t *cost = upmu_prof_costs.counts[op == OP_EXIT];

	if (t->handle) {
		flags = upmu_stop(t->handle, &level->sample);
		invalid = level->sample.invalid;
	}
	if (t->calibrating)
		t->previous = *level;
	for (uint32_t i = 0; i < t->counters; i++) {
		if (!(invalid >> i & 1))
			level->counts[i] += level->sample.value[i] - cost[i];
	}
	if (flags && !t->calibrating) {
		node_counts(node_at(t, t->top->node))->invalid |= invalid;
		t->tree->sample_flags |= flags;
	}
}

/* The instructions before and after the counters' window are the same for every call. */
static void run_measured(struct thread *t, enum operation op, const struct call *call,
			 uint64_t entry)
{
	struct level *level = &t->level[t->depth];
	int64_t outer = op == OP_EXIT ? t->cost - t->inner : 0;

	if (t->counters)
		stop_counters(t, level, op);
	level->now = entry - t->tree->overhead - (op == OP_EXIT ? t->inner : 0);
	if (t->epoch != t->process->epoch)
		upmu_prof_forget_unloaded(t);
	if (!t->calibrating || !t->counters)
		upmu_prof_apply(t, op, call);
	if (t->depth && t->top->kind == FRAME_BRIDGE) {
		leave_bridge(t);
		return;
	}
	level = &t->level[t->depth];
	t->tree->last = level->now;
	if (!t->depth)
		memcpy(t->tree->counts, level->counts, t->counters * sizeof(*level->counts));
	if (t->handle)
		upmu_start(t->handle, &level->sample);
	t->tree->overhead = prof_now() - level->now + outer;
	barrier();
	t->busy = 0;
}

void upmu_prof_slow_path(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t key,
			 enum operation op)
{
	const struct call call = { function, site, sp, key };
	struct thread *t = upmu_prof_self;

	if (unlikely(!t || t->owner != t->process->block)) {
		if (upmu_prof_deaf || (!t && op != OP_ENTER))
			return;
		t = upmu_prof_attach();
		if (!t)
			return;
	}
	if (unlikely(t->busy) && interrupts_hook(t, op, sp) &&
	    (op != OP_ENTER || !build_bridge(t, prof_now())))
		return;
	t->busy = op == OP_JUMP ? (uintptr_t)&call : sp;
	barrier();
	run_measured(t, op, &call, prof_now());
}
