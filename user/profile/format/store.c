// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(((struct prof_header *)0)->server_lock),
	       "the header has room for the mutex");

/* The file is sparse, so a plain store on a full disk would raise SIGBUS. This reports it. */
static bool reserve_disk(char *start, size_t size)
{
	size_t skew = (uintptr_t)start & (getpagesize() - 1);

	return !madvise(start - skew, size + skew, MADV_POPULATE_WRITE) || errno != EFAULT;
}

void *upmu_prof_allocate_with(struct prof_header *file, size_t size, bool (*map_up_to)(size_t end))
{
	uint32_t used = __atomic_load_n(&file->used, __ATOMIC_RELAXED);
	struct prof_block *block;

	size = prof_round(size);
	do {
		block = prof_at(file, used);
		if (map_up_to && !map_up_to(used + size))
			return NULL;
		if (size > file->capacity - used || !reserve_disk((char *)block, size)) {
			prof_raise(file, size > file->capacity - used ? PROF_FULL :
									PROF_FULL | PROF_DISK_FULL);
			return NULL;
		}
	} while (!__atomic_compare_exchange_n(&file->used, &used, used + size, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	block->size = size;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	return block;
}

void upmu_prof_link(struct prof_header *file, uint32_t *head, void *block, uint32_t *link)
{
	*link = __atomic_load_n(head, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(head, link, prof_offset(file, block), false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
}

size_t upmu_prof_pack_symbol(char *record, struct prof_symbol symbol, const char *name,
			     const char *source)
{
	size_t size = sizeof(symbol) + strlen(name) + strlen(source) + 2;

	if (record)
		stpcpy(stpcpy(mempcpy(record, &symbol, sizeof(symbol)), name) + 1, source);
	return (size + 3) & ~(size_t)3;
}

void upmu_prof_wait(uint32_t *word, uint32_t value, bool briefly)
{
	struct timespec limit = { .tv_nsec = 100000000 };

	syscall(SYS_futex, word, FUTEX_WAIT, value, briefly ? &limit : NULL);
}

void upmu_prof_wake(uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

static bool server_is_running(struct prof_header *file)
{
	pthread_mutex_t *mutex = (pthread_mutex_t *)file->server_lock;
	int result;

	if (file->flags & PROF_NO_SERVER)
		return false;
	result = pthread_mutex_trylock(mutex);
	if (result == EBUSY)
		return true;
	prof_raise(file, PROF_NO_SERVER);
	if (!result || result == EOWNERDEAD)
		pthread_mutex_unlock(mutex);
	return false;
}

enum prof_answer upmu_prof_ask(struct prof_header *file, struct prof_question *question)
{
	if (!server_is_running(file))
		return PROF_UNKNOWN;
	question->answer = PROF_PENDING;
	upmu_prof_link(file, &file->questions, question, &question->next);
	__atomic_fetch_add(&file->doorbell, 1, __ATOMIC_RELEASE);
	upmu_prof_wake(&file->doorbell);
	while (__atomic_load_n(&question->answer, __ATOMIC_ACQUIRE) == PROF_PENDING) {
		if (!server_is_running(file))
			return PROF_UNKNOWN;
		upmu_prof_wait(&question->answer, PROF_PENDING, true);
	}
	return question->answer;
}
