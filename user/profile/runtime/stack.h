/* SPDX-License-Identifier: MIT */
#ifndef UPMU_PROFILE_RUNTIME_STACK_H
#define UPMU_PROFILE_RUNTIME_STACK_H

#include "state.h"

enum operation {
	OP_ENTER,
	OP_EXIT,
	OP_JUMP, /* to sp */
	OP_CATCH, /* at key */
	OP_SUSPEND,
	OP_RESUME,
	OP_LOADED, /* dlopen() has loaded the object that holds function */
	OP_FINISH, /* the thread is ending */
	OP_SYNC, /* only bring the file up to date */
};

/* Orders stack pointers so that every other stack lies below the thread's own. */
static inline uintptr_t stack_height(const struct thread *t, uintptr_t sp)
{
	return sp - t->stack_end;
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

/* Gives a new thread its frames, or returns false. */
bool upmu_prof_create_stack(struct thread *t);
bool upmu_prof_on_signal_stack(struct thread *t);
void upmu_prof_apply(struct thread *t, enum operation op, const struct call *call);
/* In a child process: opens the calls that the parent was in, without counting them. */
void upmu_prof_inherit_calls(struct thread *t, const struct thread *parent);

#endif
