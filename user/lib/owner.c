// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"
#include "owner.h"

/* The size that every kernel with rseq takes. */
#define RSEQ_SIZE 32
#ifdef __x86_64__
#define MAX_PAGE_SIZE 4096
#else
#define MAX_PAGE_SIZE 65536
#endif

/* glibc 2.35 and later register rseq for each thread, and say where. */
extern const ptrdiff_t libc_rseq_offset __asm__("__rseq_offset") __attribute__((weak));
extern const unsigned int libc_rseq_size __asm__("__rseq_size") __attribute__((weak));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, upmu_owner) owners;
static pthread_key_t exit_key;
static bool have_key;
static int setup_error;
/* Its addresses count the rounds of an exiting thread's destructors. */
static const char rounds[3];

/* Differs from the number of every ancestor. 0 in a child, until it opens a handle. */
static uint32_t *process;
static uint32_t last_process;

static _Thread_local unsigned int open_handles;
/* On the heap: the kernel may go on writing to it after dlclose() has freed thread-local data. */
static _Thread_local struct rseq *own_rseq;

void upmu_owner_lock(void)
{
	pthread_mutex_lock(&lock);
}

void upmu_owner_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static void disown_all(void)
{
	for (struct upmu_owner *owner = LIST_FIRST(&owners); owner; owner = LIST_NEXT(owner, link))
		owner->thread = 0;
	*process = 0;
	open_handles = 0;
	upmu_owner_unlock();
}

static int call_at_thread_exit(const char *round)
{
	return __atomic_load_n(&have_key, __ATOMIC_RELAXED) ? pthread_setspecific(exit_key, round) :
							      0;
}

/* A thread with no handle is left as it was before the first. */
static void forget_thread(void)
{
	open_handles = 0;
	call_at_thread_exit(NULL);
	if (own_rseq &&
	    !syscall(SYS_rseq, own_rseq, RSEQ_SIZE, RSEQ_FLAG_UNREGISTER, UPMU_RSEQ_SIGNATURE)) {
		free(own_rseq);
		own_rseq = NULL;
	}
}

static void thread_exits(void *value)
{
	const char *round = value;

	/* The program's own destructors may still use a handle, so go after them. */
	if (round + 1 < rounds + sizeof(rounds) && !call_at_thread_exit(round + 1))
		return;
	upmu_owner_lock();
	for (struct upmu_owner *owner = LIST_FIRST(&owners); owner; owner = LIST_NEXT(owner, link))
		if (upmu_owner_is_caller(owner))
			__atomic_store_n(&owner->thread, 0, __ATOMIC_RELAXED);
	upmu_owner_unlock();
	forget_thread();
}

/* _Fork() and clone() run no fork handler, so have the kernel clear the word where it can. */
static uint32_t *word_that_children_lose(void)
{
	/* Unlike a mapping of its own, this goes away with the library. */
	static char room[2 * MAX_PAGE_SIZE];
	size_t size = getpagesize();
	void *page = room + size - (uintptr_t)room % size;

	madvise(page, size, MADV_WIPEONFORK);
	return page;
}

static void set_up(void)
{
	process = word_that_children_lose();
	setup_error = pthread_key_create(&exit_key, thread_exits);
	have_key = !setup_error;
	if (!setup_error)
		setup_error = pthread_atfork(upmu_owner_lock, upmu_owner_unlock, disown_all);
}

/*
 * A plug-in that links libupmu.a may be unloaded before its threads end. glibc removes its fork
 * handlers, but would still call the key's destructor. This runs at exit too, beside other threads
 * and perhaps in a signal handler, so it takes no lock and frees nothing.
 */
static __attribute__((destructor)) void delete_exit_key(void)
{
	if (__atomic_exchange_n(&have_key, false, __ATOMIC_RELAXED))
		pthread_key_delete(exit_key);
}

static struct rseq *register_rseq(void)
{
	struct rseq *area = aligned_alloc(RSEQ_SIZE, RSEQ_SIZE);

	if (area &&
	    !syscall(SYS_rseq, memset(area, 0, RSEQ_SIZE), RSEQ_SIZE, 0, UPMU_RSEQ_SIGNATURE))
		return area;
	free(area);
	return NULL;
}

static bool use_libc_rseq(struct upmu_owner *owner)
{
	volatile struct rseq *area;

	if (!&libc_rseq_size || !libc_rseq_size)
		return false;
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the thread pointer is a register
	area = (void *)(owner->thread + libc_rseq_offset);
	if ((int32_t)area->cpu_id < 0)
		return false;
	owner->rseq = area;
	owner->cpu_offset = libc_rseq_offset + offsetof(struct rseq, cpu_id_start);
	return true;
}

static void find_rseq(struct upmu_owner *owner)
{
	if (use_libc_rseq(owner))
		return;
	if (!own_rseq)
		own_rseq = register_rseq();
	owner->rseq = own_rseq;
}

void upmu_owner_claim_unlisted(struct upmu_owner *owner, struct rseq *area)
{
	*owner = (struct upmu_owner){ .thread = upmu_thread_pointer(),
				      .process = &owner->own_process };
	if (!use_libc_rseq(owner) && !syscall(SYS_rseq, area, RSEQ_SIZE, 0, UPMU_RSEQ_SIGNATURE))
		owner->rseq = area;
}

void upmu_owner_release_unlisted(const struct upmu_owner *owner, struct rseq *area)
{
	if (owner->rseq == area)
		syscall(SYS_rseq, area, RSEQ_SIZE, RSEQ_FLAG_UNREGISTER, UPMU_RSEQ_SIGNATURE);
}

int upmu_owner_claim(struct upmu_owner *owner)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int error;

	pthread_once(&once, set_up);
	error = setup_error ? setup_error : call_at_thread_exit(rounds);
	if (error)
		return upmu_fail(
			error,
			"cannot watch for this thread's end: %s; free memory or pthread keys",
			strerror(error));
	*owner = (struct upmu_owner){ .thread = upmu_thread_pointer(), .process = process };
	find_rseq(owner);
	open_handles++;
	upmu_owner_lock();
	if (!*process)
		*process = ++last_process;
	owner->own_process = *process;
	LIST_INSERT_HEAD(&owners, owner, link);
	upmu_owner_unlock();
	return 0;
}

void upmu_owner_release(struct upmu_owner *owner)
{
	upmu_owner_lock();
	LIST_REMOVE(owner, link);
	upmu_owner_unlock();
	if (upmu_owner_is_caller(owner) && !--open_handles)
		forget_thread();
}
