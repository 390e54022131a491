// SPDX-License-Identifier: MIT
/*
 * Every hook but the usual one. The clock and the counters are stopped on the way in and started
 * on the way out, so what the slow path does in between costs the program nothing, whatever it is.
 */
#include <unistd.h>

#include "early.h"
#include "slow.h"
#include "thread.h"
#include "tree.h"

/* A call this far above or below the top frame may be on another stack. */
#define NEAR_ABOVE 4096
#define NEAR_BELOW 65536

/*
 * A child that the clone system call made directly, with its parent's memory, finds its parent's
 * thread here. Its stack gives it away. From then on every hook asks who the caller is.
 */
static bool is_stranger(const struct thread *t)
{
	pid_t tid;

	if (!upmu_prof_plain)
		return false;
	tid = gettid();
	if (tid == t->task->tid)
		return false;
	prof_raise(t->file, PROF_CLONE_LOST);
	upmu_prof_add_clone(tid);
	return true;
}

static bool on_other_stack(const struct thread *t, uintptr_t sp)
{
	const struct frame *top = t->top;

	return top->kind != FRAME_ROOT &&
	       top->height - stack_height(t, sp) + NEAR_ABOVE > NEAR_ABOVE + NEAR_BELOW;
}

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

	if (t->depth + 1 == MAX_LEVELS || top > t->end) {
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
	upmu_prof_restore_signals(&signals);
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
	const int64_t *cost = t->costs.counts[op == OP_EXIT ? OP_EXIT : OP_ENTER];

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
	/* Among clones the way here is longer than the one that was calibrated. */
	if (!upmu_prof_plain)
		invalid = UINT32_MAX;
	if (invalid && !t->calibrating) {
		node_counts(node_at(t, t->top->node))->invalid |= invalid;
		t->tree->sample_flags |= flags;
	}
}

/*
 * The instructions before and after the counters' window are the same for every call. Returns false,
 * with nothing done, if t turns out to be another task's.
 */
static bool run_measured(struct thread *t, enum operation op, struct call *call, uint64_t entry)
{
	struct level *level = &t->level[t->depth];
	int64_t outer = op == OP_EXIT ? t->cost - t->inner : 0;

	if (t->counters)
		stop_counters(t, level, op);
	if (op == OP_ENTER && on_other_stack(t, call->sp) && is_stranger(t)) {
		t->busy = 0;
		return false;
	}
	level->now = entry - t->tree->overhead - (op == OP_EXIT ? t->inner : 0);
	if (t->epoch != upmu_prof_process->epoch)
		upmu_prof_forget_unloaded(t, op == OP_ENTER ? call->key : 0);
	/* A zone is an inlined call: it shares the site of the frame that it is in. */
	if (op == OP_ENTER && call->key == call->function)
		call->site = t->top->site;
	if (op == OP_SUSPEND && t->depth)
		t->pinned = true;
	if (!t->calibrating || !t->counters)
		upmu_prof_apply(t, op, call);
	if (t->depth && t->top->kind == FRAME_BRIDGE) {
		leave_bridge(t);
		return true;
	}
	level = &t->level[t->depth];
	t->tree->last = level->now;
	/* Not memcpy(), which a program may have replaced with one that calls the hooks. */
	for (uint32_t i = 0; !t->depth && i < t->counters; i++)
		__atomic_store_n(&t->tree->counts[i], level->counts[i], __ATOMIC_RELAXED);
	if (t->handle)
		upmu_start(t->handle, &level->sample);
	t->tree->overhead = prof_now() - level->now + outer;
	barrier();
	t->busy = 0;
	return true;
}

/* Whether the operation is a reason for a task that has no thread to get one. */
static bool needs_thread(enum operation op)
{
	return op == OP_ENTER || op == OP_RESUME || op == OP_LOADED;
}

/* entry is when the hook began, or 0 for now. Returns false if the caller is not that task. */
static bool run_in_task(struct task *task, enum operation op, struct call *call, uint64_t entry)
{
	struct thread *t = task_thread(task);

	if (unlikely(!t || t->owner != upmu_prof_process->block)) {
		if (task->deaf || (!t && !needs_thread(op)))
			return true;
		t = upmu_prof_attach();
		if (!t)
			return true;
		entry = 0;
	}
	if (unlikely(t->busy)) {
		if (is_stranger(t))
			return false;
		if (op == OP_SUSPEND)
			t->pinned = true;
		if (interrupts_hook(t, op, call->sp) &&
		    (op != OP_ENTER || !build_bridge(t, prof_now())))
			return true;
		entry = 0;
	}
	t->busy = op == OP_JUMP ? (uintptr_t)call : call->sp;
	barrier();
	return run_measured(t, op, call, entry ?: prof_now());
}

/* Before the process's first hook, and while it has clones. */
static __attribute__((noinline)) void run_carefully(enum operation op, struct call *call)
{
	uint64_t entry = prof_now();
	struct task *task;

	if (!upmu_prof_can_start()) {
		upmu_prof_keep_early(op, call);
		return;
	}
	if (!upmu_prof_file && (!needs_thread(op) || !upmu_prof_start_process()))
		return;
	task = upmu_prof_task();
	if (upmu_prof_process->nr_clones && op == OP_ENTER)
		prof_raise(upmu_prof_file, task->foreign_tls ? PROF_CLONE_LOST : PROF_CLONED);
	run_in_task(task, op, call, entry);
}

void upmu_prof_slow_path(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t key,
			 enum operation op)
{
	struct call call = { function, site, sp, key };

	if (unlikely(!upmu_prof_plain || !run_in_task(&upmu_prof_self, op, &call, 0)))
		run_carefully(op, &call);
}
