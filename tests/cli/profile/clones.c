// SPDX-License-Identifier: MIT
/* Children that clone() makes, which call in_child() while their parent calls in_parent(). */
#include <sched.h>

#include "scene.h"

#define CHILDREN 3
#define STACK_SIZE (1 << 18)

/* The C library's own name for it, which the profiler leaves alone as it does the system call. */
int unseen_clone(int (*start)(void *), void *stack, int flags, void *argument,
		 ...) __asm__("__clone");

static _Alignas(16) char stacks[CHILDREN][STACK_SIZE];

APART void in_child(void)
{
	leaf();
}

APART void in_parent(void)
{
	leaf();
}

APART int child(void *count)
{
	for (long i = 0; i < (long)count; i++)
		in_child();
	return 0;
}

UNSEEN void wait_for_children(void)
{
	int status;

	while (wait(&status) > 0) {
		if (status)
			exit(1);
	}
}

UNSEEN void run_clones(long count, int flags, void *tls)
{
	for (int i = 0; i < CHILDREN; i++)
		clone(child, stacks[i] + STACK_SIZE, flags | SIGCHLD, (void *)count, NULL, tls,
		      NULL);
	for (long i = 0; i < count; i++)
		in_parent();
	wait_for_children();
	in_parent();
}

APART void shared(long count)
{
	run_clones(count, CLONE_VM, NULL);
}

APART void waited(long count)
{
	run_clones(count, CLONE_VM | CLONE_VFORK, NULL);
}

APART void copied(long count)
{
	run_clones(count, CLONE_FILES, NULL);
}

/* Whoever takes this for the C library's thread-local storage follows wild pointers. */
APART void foreign(long count)
{
	static _Alignas(64) char storage[1 << 16];
	char *middle = storage + sizeof(storage) / 2;

	memset(storage, 0x55, sizeof(storage));
	*(char **)middle = middle;
	run_clones(count, CLONE_VM | CLONE_SETTLS, middle);
}

/* The child and its parent take turns, so that the counts are certain. */
APART void unseen(long count)
{
	unseen_clone(child, stacks[0] + STACK_SIZE, CLONE_VM | SIGCHLD, (void *)count);
	wait_for_children();
	in_parent();
}

/* More children than the profiler has places for, one after another. */
APART void many(long count)
{
	for (long i = 0; i < count; i++) {
		clone(child, stacks[0] + STACK_SIZE, CLONE_VM | SIGCHLD, (void *)1);
		wait_for_children();
	}
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "shared", shared },	{ "waited", waited }, { "copied", copied },
		{ "foreign", foreign }, { "unseen", unseen }, { "many", many },
		{ NULL, NULL },
	};

	return play(scenes, argc, argv);
}
