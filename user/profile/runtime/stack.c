// SPDX-License-Identifier: MIT
/* Keeps the shadow stack true through jumps, exceptions, signal stacks and coroutines. */
#include <sys/mman.h>
#include <sys/param.h>

#include "module.h"
#include "stack.h"
#include "suspension.h"
#include "tree.h"

/* Beyond a switch of stacks, an exit belongs only to a frame that is this near. */
#define SAME_FRAME 4096
#define FIRST_FRAMES 1024
/* Beyond a thread's end, for bridges and a FRAME_EXCESS. */
#define SPARE_FRAMES (4 * MAX_LEVELS)
#define MAX_FRAMES (PROF_MAX_DEPTH + SPARE_FRAMES)

static void adopt_frames(struct thread *t, struct frame *frames, uint32_t count)
{
	t->frames = frames;
	t->nr_frames = count;
	t->end = frames + count - SPARE_FRAMES;
	t->limit = count == MAX_FRAMES ? t->end : frames + count / 2;
}

bool upmu_prof_create_stack(struct thread *t)
{
	t->top = upmu_prof_map_memory(FIRST_FRAMES * sizeof(*t->top));
	if (t->top)
		adopt_frames(t, t->top, FIRST_FRAMES);
	return t->top;
}

/* Returns whether one more frame fits. This may move them all. */
static bool make_room(struct thread *t)
{
	if (t->top >= t->limit && t->nr_frames < MAX_FRAMES && may_move_tables(t)) {
		uint32_t count = MIN(2 * t->nr_frames, MAX_FRAMES), depth = t->top - t->frames;
		struct saved_signals signals;
		struct frame *frames;

		upmu_prof_block_signals(&signals);
		frames = mremap(t->frames, t->nr_frames * sizeof(*frames), count * sizeof(*frames),
				MREMAP_MAYMOVE);
		if (frames != MAP_FAILED) {
			adopt_frames(t, frames, count);
			t->top = frames + depth;
		}
		upmu_prof_restore_signals(&signals);
	}
	return t->top < t->end;
}

static struct frame *frame_below(struct frame *frame)
{
	return frame->kind == FRAME_BRIDGE ? (struct frame *)frame->site : frame - 1;
}

static bool is_call(const struct frame *frame)
{
	return frame->kind == FRAME_TIMED || frame->kind == FRAME_UNTIMED;
}

static bool is_inlined(const struct frame *frame)
{
	return is_call(frame) && is_call(frame - 1) && frame->site == frame[-1].site &&
	       frame->height == frame[-1].height;
}

static bool is_zone(const struct thread *t, const struct frame *frame)
{
	return frame->kind == FRAME_TIMED && (node_at(t, frame->node)->flags & PROF_NODE_ZONE);
}

static void add_counts(struct thread *t, struct prof_node *node)
{
	struct prof_counts *counts = node_counts(node);

	for (uint32_t i = 0; i < t->counters; i++)
		counts->counter[i].total += t->level[t->depth].counts[i] - counts->counter[i].start;
}

/* The node of a call whose time is running, or NULL. */
static struct prof_node *running_node(const struct thread *t, const struct frame *frame)
{
	struct prof_node *node = node_at(t, frame->node);

	return frame->kind == FRAME_TIMED && node->start ? node : NULL;
}

static void pop_frame(struct thread *t)
{
	struct frame *top = t->top;
	struct prof_node *node = running_node(t, top);

	if (node) {
		end_call(node, t->level[t->depth].now);
		add_counts(t, node);
	}
	if (top->kind == FRAME_BRIDGE && t->depth) {
		t->level[t->depth - 1].now = t->level[t->depth].paused;
		t->depth--;
		upmu_prof_set_gate(t);
	}
	barrier();
	t->top = frame_below(top);
}

/* Returns how many calls that ended. */
static unsigned int pop_above(struct thread *t, const struct frame *frame)
{
	unsigned int calls = 0;

	while (t->top > frame) {
		if (is_call(t->top))
			calls++;
		pop_frame(t);
	}
	return calls;
}

/*
 * The calls above frame ended unseen, so counts went to the wrong one. After vfork() they may even
 * be the difference of two tasks' counters.
 */
static void abandon_above(struct thread *t, const struct frame *frame)
{
	struct prof_node *last = node_at(t, t->top->node);
	unsigned int calls = pop_above(t, frame);

	t->tree->abandoned += calls;
	if (calls && t->counters)
		node_counts(last)->invalid = node_counts(node_at(t, frame->node))->invalid = ~0U;
}

bool upmu_prof_on_signal_stack(struct thread *t)
{
	stack_t stack;
	bool on = !sigaltstack(NULL, &stack) && (stack.ss_flags & SS_ONSTACK);

	if (on)
		t->signal_stack = stack;
	return on;
}

static bool in_signal_stack(const struct thread *t, uintptr_t height)
{
	return height + t->stack_end - (uintptr_t)t->signal_stack.ss_sp < t->signal_stack.ss_size;
}

/* The innermost frame that can still be there, now that code runs at this height. */
static struct frame *surviving_frame(struct thread *t, uintptr_t height)
{
	bool on_signal_stack = in_signal_stack(t, height);
	struct frame *frame = t->top;

	for (; frame->kind != FRAME_ROOT; frame = frame_below(frame)) {
		bool gone = frame->height < height;

		if (frame->kind == FRAME_BRIDGE)
			gone = frame != t->top && !on_signal_stack &&
			       stack_height(t, t->level[t->depth].busy) <= height;
		else if (in_signal_stack(t, frame->height) != on_signal_stack)
			gone = !on_signal_stack;
		if (!gone)
			break;
	}
	return frame;
}

/* A call is not below the top frame: frames were left unseen, or this is another stack. */
static void settle_stack(struct thread *t, const struct call *call)
{
	uintptr_t height = stack_height(t, call->sp);
	struct frame *frame;

	upmu_prof_on_signal_stack(t);
	frame = surviving_frame(t, height);
	while (is_call(frame) && frame->height == height && frame->site != call->site)
		frame--;
	abandon_above(t, frame);
}

/* One place in the code cannot be entered twice in one stack frame: the first call was left. */
static void drop_repeat(struct thread *t, const struct call *call)
{
	uintptr_t height = stack_height(t, call->sp);

	for (struct frame *frame = t->top; is_call(frame) && frame->height == height; frame--) {
		if (frame->kind == FRAME_TIMED && node_at(t, frame->node)->key == call->key) {
			abandon_above(t, frame - 1);
			return;
		}
	}
}

static void push_excess(struct thread *t, uintptr_t height)
{
	struct frame *top = t->top;

	if (t->nr_frames == MAX_FRAMES)
		t->tree->too_deep++;
	else
		t->tree->folded++;
	if (top->kind == FRAME_EXCESS)
		top->site++;
	else
		push_frame(t, top, (struct frame){ 0, height, 1, top->node, FRAME_EXCESS });
}

static void push_call(struct thread *t, const struct call *call, unsigned int count)
{
	struct frame frame = { call->function, stack_height(t, call->sp), call->site, t->top->node,
			       FRAME_UNTIMED };
	struct prof_node *node;
	uint32_t offset;

	if (t->top->kind == FRAME_EXCESS || !make_room(t)) {
		push_excess(t, frame.height);
		return;
	}
	offset = find_node(t, frame.node, call->key) ?: upmu_prof_add_node(t, frame.node, call);
	if (!offset) {
		t->tree->folded += count;
		push_frame(t, t->top, frame);
		return;
	}
	node = node_at(t, offset);
	node->calls += count;
	if (!(node->flags & PROF_NODE_SKIPPED)) {
		frame.node = offset;
		frame.kind = FRAME_TIMED;
	}
	push_frame(t, t->top, frame);
	if (frame.kind != FRAME_TIMED)
		return;
	for (uint32_t i = 0; i < t->counters; i++)
		node_counts(node)->counter[i].start = t->level[t->depth].counts[i];
	barrier();
	node->start = t->level[t->depth].now;
}

static struct call call_of(const struct thread *t, const struct frame *frame)
{
	return (struct call){ frame->function, frame->site, frame->height + t->stack_end,
			      node_at(t, frame->node)->key };
}

void upmu_prof_inherit_calls(struct thread *t, const struct thread *parent)
{
	t->stack_end = parent->stack_end;
	t->level[0].now = prof_now() - t->tree->overhead;
	for (const struct frame *frame = parent->frames + 1; frame <= parent->top; frame++) {
		if (frame->kind == FRAME_TIMED && frame->function) {
			struct call call = call_of(parent, frame);

			push_call(t, &call, 0);
			if (t->top->kind == FRAME_TIMED)
				node_at(t, t->top->node)->flags |= PROF_NODE_INHERITED;
		}
	}
	t->tree->overhead = prof_now() - t->level[0].now;
}

static void enter_call(struct thread *t, const struct call *call)
{
	uintptr_t height = stack_height(t, call->sp);
	bool misplaced = height >= t->top->height && call->site != t->top->site;

	if (t->top->kind == FRAME_EXCESS)
		misplaced = height > t->top->height;
	if (misplaced)
		settle_stack(t, call);
	drop_repeat(t, call);
	push_call(t, call, 1);
}

static void leave_call(struct thread *t, const struct call *call)
{
	uintptr_t height = stack_height(t, call->sp);
	bool same_stack = true;

	if (t->top->kind == FRAME_EXCESS) {
		if (!--t->top->site)
			pop_frame(t);
		return;
	}
	for (struct frame *frame = t->top; frame->kind != FRAME_ROOT; frame = frame_below(frame)) {
		same_stack = same_stack && is_call(frame);
		if (frame->function == call->function &&
		    (same_stack || frame->height - height + SAME_FRAME < 2 * SAME_FRAME)) {
			abandon_above(t, frame);
			pop_frame(t);
			return;
		}
	}
}

/*
 * A jump or a catch, which has a key. A function that calls setjmp() is never inlined, so the calls
 * inlined in it are over too. But a catch may be in an inlined call itself, and Clang calls no exit
 * hook during unwinding.
 */
static void unwind_to(struct thread *t, const struct call *call)
{
	struct frame *frame = surviving_frame(t, stack_height(t, call->sp));

	pop_above(t, frame);
	for (; is_inlined(frame); frame--) {
		if (is_zone(t, frame) || (call->key && frame->kind != FRAME_TIMED))
			continue;
		if (call->key &&
		    !upmu_prof_left_by_catch(t, node_at(t, frame->node)->key, call->key))
			break;
		pop_above(t, frame - 1);
	}
}

/* The frames stay, and the next context's calls nest in them, until an outer context resumes. */
static void suspend_context(struct thread *t, const struct call *call)
{
	struct suspension *saved = (struct suspension *)call->function;
	struct paused_call *paused;

	if (!make_room(t))
		return;
	t->switched = t->level[t->depth].now;
	for (const struct frame *frame = t->top; is_call(frame); frame--) {
		if (running_node(t, frame))
			saved->count++;
	}
	paused = upmu_prof_begin_saving(saved);
	for (const struct frame *frame = t->top; paused && is_call(frame); frame--) {
		const struct prof_node *node = running_node(t, frame);

		if (node)
			*paused++ = (struct paused_call){ call_of(t, frame),
							  t->switched - node->start };
	}
	upmu_prof_end_saving(saved);
	push_frame(t, t->top,
		   (struct frame){ 0, UINTPTR_MAX, (uintptr_t)saved, t->top->node, FRAME_SWITCH });
	saved->mark = t->top - t->frames;
}

/* The call is not over, so its time so far is no minimum, but it may be a maximum already. */
static void pause_call(struct thread *t, struct prof_node *node, uint64_t now)
{
	int64_t time = now - node->start;

	node->start = 0;
	barrier();
	node->total += time;
	node->max = MAX(node->max, time);
	add_counts(t, node);
}

/*
 * Takes the contexts above mark off the stack. The last of them stops when it saved its calls, so
 * that a call's total is the sum of what it saved. One that it was nested in has run on since then.
 */
static void pause_contexts(struct thread *t, const struct frame *mark)
{
	uint64_t now = t->tree->last;
	int contexts = 0;

	for (; t->top > mark; pop_frame(t)) {
		struct prof_node *node = running_node(t, t->top);

		if (t->top->kind == FRAME_SWITCH)
			contexts++;
		if (node && !contexts)
			now = t->level[t->depth].now;
		if (!node || !contexts)
			continue;
		if (contexts > 1 || now != t->switched)
			prof_raise(t->file, PROF_CONTEXTS_NESTED);
		pause_call(t, node, now);
	}
}

/* The call starts as long ago as it has run, so that its end finds the time of the whole. */
static void continue_call(struct thread *t, const struct paused_call *paused)
{
	struct prof_node *node;

	push_call(t, &paused->call, 0);
	node = running_node(t, t->top);
	if (node) {
		node->total -= paused->elapsed;
		node->start -= paused->elapsed;
	}
}

static void resume_context(struct thread *t, const struct call *call)
{
	struct suspension *saved = (struct suspension *)call->function;
	const struct paused_call *paused = upmu_prof_begin_loading(saved);
	const struct frame *mark = t->frames + MIN(saved->mark, t->top - t->frames);

	if (mark->kind == FRAME_SWITCH && mark->site == (uintptr_t)saved) {
		pause_contexts(t, mark);
		pop_frame(t);
	} else if (paused) {
		for (uint32_t i = saved->count; i--;)
			continue_call(t, &paused[i]);
	} else {
		prof_raise(t->file, PROF_CONTEXT_LOST);
	}
	upmu_prof_end_loading(saved);
}

static void introduce_object(struct thread *t, const struct call *call)
{
	struct saved_signals signals;

	upmu_prof_block_signals(&signals);
	upmu_prof_introduce(t, call->function);
	upmu_prof_restore_signals(&signals);
}

void upmu_prof_apply(struct thread *t, enum operation op, const struct call *call)
{
	static void (*const handlers[])(struct thread * t, const struct call *call) = {
		[OP_ENTER] = enter_call,	[OP_EXIT] = leave_call,
		[OP_JUMP] = unwind_to,		[OP_CATCH] = unwind_to,
		[OP_SUSPEND] = suspend_context, [OP_RESUME] = resume_context,
		[OP_LOADED] = introduce_object,
	};

	if (op == OP_FINISH)
		pop_above(t, t->frames);
	else if (op != OP_SYNC)
		handlers[op](t, call);
}
