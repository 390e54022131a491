// SPDX-License-Identifier: MIT
#include <linux/rseq.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"
#include "owner.h"

/* Never compared with anything: the library has no restartable sequence. */
#define RSEQ_SIGNATURE 0x756d7075
/* The size that every kernel with rseq takes. */
#define RSEQ_SIZE 32

/* glibc 2.35 and later register rseq for each thread, and say where. */
extern const ptrdiff_t libc_rseq_offset __asm__("__rseq_offset") __attribute__((weak));
extern const unsigned int libc_rseq_size __asm__("__rseq_size") __attribute__((weak));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, upmu_owner) owners;
static pthread_key_t exit_key;
static int setup_error;
/* Its addresses count the rounds of an exiting thread's destructors. */
static const char rounds[3];

/* Differs from the number of every ancestor. 0 in a child, until it opens a handle. */
static uint32_t *process;
static uint32_t last_process;

static _Thread_local struct rseq own_rseq;
static _Thread_local bool own_rseq_registered;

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
	upmu_owner_unlock();
}

static void thread_exits(void *value)
{
	const char *round = value;

	/* The program's own destructors may still use a handle, so go after them. */
	if (round + 1 < rounds + sizeof(rounds) && !pthread_setspecific(exit_key, round + 1))
		return;
	upmu_owner_lock();
	for (struct upmu_owner *owner = LIST_FIRST(&owners); owner; owner = LIST_NEXT(owner, link))
		if (upmu_owner_is_caller(owner))
			__atomic_store_n(&owner->thread, 0, __ATOMIC_RELAXED);
	if (own_rseq_registered)
		syscall(SYS_rseq, &own_rseq, RSEQ_SIZE, RSEQ_FLAG_UNREGISTER, RSEQ_SIGNATURE);
	own_rseq_registered = false;
	upmu_owner_unlock();
}

/* _Fork() and clone() run no fork handler, so have the kernel clear the word where it can. */
static uint32_t *word_that_children_lose(void)
{
	static uint32_t plain;
	void *page = mmap(NULL, sizeof(plain), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	if (page == MAP_FAILED)
		return &plain;
	madvise(page, sizeof(plain), MADV_WIPEONFORK);
	return page;
}

static void set_up(void)
{
	process = word_that_children_lose();
	setup_error = pthread_key_create(&exit_key, thread_exits);
	if (!setup_error)
		setup_error = pthread_atfork(upmu_owner_lock, upmu_owner_unlock, disown_all);
}

static void find_cpu(struct upmu_owner *owner)
{
	if (&libc_rseq_size && libc_rseq_size) {
		// NOLINTNEXTLINE(performance-no-int-to-ptr): the thread pointer is a register
		const volatile struct rseq *area = (void *)(owner->thread + libc_rseq_offset);

		if ((int32_t)area->cpu_id >= 0) {
			owner->cpu = &area->cpu_id_start;
			owner->cpu_offset = libc_rseq_offset + offsetof(struct rseq, cpu_id_start);
			return;
		}
	}
	if (!own_rseq_registered)
		own_rseq_registered = !syscall(SYS_rseq, &own_rseq, RSEQ_SIZE, 0, RSEQ_SIGNATURE);
	if (own_rseq_registered)
		owner->cpu = &own_rseq.cpu_id_start;
}

int upmu_owner_claim(struct upmu_owner *owner)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int error;

	pthread_once(&once, set_up);
	error = setup_error ? setup_error : pthread_setspecific(exit_key, rounds);
	if (error)
		return upmu_fail(
			error,
			"cannot watch for this thread's end: %s; free memory or pthread keys",
			strerror(error));
	*owner = (struct upmu_owner){ .thread = upmu_thread_pointer(), .process = process };
	find_cpu(owner);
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
}
