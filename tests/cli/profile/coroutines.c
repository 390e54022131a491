// SPDX-License-Identifier: MIT
/* Coroutines that are deep, long, many, or on the move. */
#include <ucontext.h>

#include "scene.h"

static ucontext_t home, first, second;

UNSEEN void prepare(ucontext_t *context, void (*start)(long), long number, size_t size)
{
	getcontext(context);
	context->uc_stack = (stack_t){ .ss_sp = malloc(size), .ss_size = size };
	context->uc_link = &home;
	makecontext(context, (void (*)(void))start, 1, number);
}

static ucontext_t *current = &first;

APART void descend(long depth)
{
	if (depth)
		descend(depth - 1);
	else
		swapcontext(current, &home);
	sink = depth;
}

APART void outer(long depth)
{
	descend(depth);
	leaf();
}

APART void resume(ucontext_t *context)
{
	current = context;
	swapcontext(&home, context);
}

APART void deep(long depth)
{
	prepare(&first, outer, depth, 4 << 20);
	resume(&first);
	resume(&first);
}

UNSEEN void *resume_unseen(void *context)
{
	swapcontext(&home, context);
	return NULL;
}

/* It goes on in a thread that has called no hook yet. */
APART void moves(long depth)
{
	pthread_t thread;

	prepare(&first, outer, depth, 1 << 20);
	resume(&first);
	pthread_create(&thread, NULL, resume_unseen, &first);
	pthread_join(thread, NULL);
}

APART void sliced(long slices)
{
	while (slices--) {
		usleep(2000);
		swapcontext(&first, &home);
	}
}

/* One call of this many slices, and one of three times as many. */
APART void slices(long count)
{
	for (long n = count; n <= 3 * count; n += 2 * count) {
		prepare(&first, sliced, n, 1 << 20);
		for (long i = 0; i <= n; i++)
			resume(&first);
	}
}

APART void relay(long unused)
{
	(void)unused;
	current = &second;
	swapcontext(&first, &second);
}

/* The first coroutine switches to the second, and that one home. */
APART void relays(long depth)
{
	prepare(&first, relay, 0, 1 << 20);
	prepare(&second, outer, depth, 1 << 20);
	resume(&first);
	resume(&first);
	resume(&second);
}

/* One deep coroutine waits while this many others are left for good. */
APART void abandons(long count)
{
	prepare(&first, outer, 20, 1 << 20);
	resume(&first);
	while (count--) {
		prepare(&second, outer, 20, 1 << 16);
		resume(&second);
		free(second.uc_stack.ss_sp);
	}
	resume(&first);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "deep", deep },     { "moves", moves },	{ "slices", slices },
		{ "relays", relays }, { "abandons", abandons }, { NULL, NULL },
	};

	return play(scenes, argc, argv);
}
