// SPDX-License-Identifier: MIT
/*
 * A program with a malloc() of its own, which runs hooks while it holds its lock: in a helper, and
 * in a signal handler. It ends at once if it is entered again, and prints how often it was called.
 */
#include <stdint.h>
#include <stdio.h>

#include "scene.h"

#define EXPORTED __attribute__((visibility("default"), no_instrument_function))
#define HEADER 16

static _Alignas(HEADER) char heap[64 << 20];
static size_t used;
static long calls;
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static __thread int signal_inside;

APART void *carve(size_t size)
{
	size_t *block = (size_t *)(heap + used);

	*block = size;
	used += HEADER + (size + HEADER - 1) / HEADER * HEADER;
	calls++;
	return (char *)block + HEADER;
}

UNSEEN void take_lock(void)
{
	if (pthread_mutex_lock(&lock))
		_exit(42);
}

UNSEEN void drop_lock(void)
{
	lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

UNSEEN void *allocate(size_t size)
{
	void *block;

	take_lock();
	if (signal_inside)
		raise(SIGUSR1);
	block = carve(size);
	drop_lock();
	return block;
}

EXPORTED void *malloc(size_t size)
{
	return allocate(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return allocate(count * size);
}

EXPORTED void *realloc(void *old, size_t size)
{
	size_t had = old ? *(size_t *)((uintptr_t)old - HEADER) : 0;

	return memcpy(allocate(size), old ?: "", had < size ? had : size);
}

EXPORTED void free(void *block)
{
	(void)block;
}

APART void handler(int number)
{
	sink = number;
}

/* Only one thread runs at a time. */
UNSEEN void *allocate_first(void *with_signal)
{
	signal_inside = with_signal != NULL;
	return allocate(1);
}

APART void allocates(long threads)
{
	long before = calls;
	pthread_t thread;
	int status;

	signal(SIGUSR1, handler);
	pthread_atfork(take_lock, drop_lock, drop_lock);
	for (long i = 0; i < threads; i++) {
		pthread_create(&thread, NULL, allocate_first, (void *)(i % 2));
		pthread_join(thread, NULL);
	}
	if (!fork())
		_exit(!allocate(1));
	wait(&status);
	dprintf(1, "%ld calls, child %d\n", calls - before, status);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = { { "allocates", allocates }, { NULL, NULL } };

	return play(scenes, argc, argv);
}
