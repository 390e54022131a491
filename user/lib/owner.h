/* SPDX-License-Identifier: MIT */
/* Which thread a handle belongs to, and which CPU that thread is on. */
#ifndef UPMU_LIB_OWNER_H
#define UPMU_LIB_OWNER_H

#include <linux/rseq.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

/* What glibc registers, and so what must precede the place where a sequence restarts. */
#ifdef __x86_64__
#define UPMU_RSEQ_SIGNATURE 0x53053053
#else
#define UPMU_RSEQ_SIGNATURE 0xd428bc00
#endif

struct upmu_owner {
	/* Its thread pointer; 0 once it has exited, and in a child, where that value comes again. */
	uintptr_t thread;
	/* From any thread's pointer to its CPU number; 0 unless the C library registers rseq. */
	ptrdiff_t cpu_offset;
	volatile struct rseq *rseq; /* NULL if the thread has none to offer */
	/* The number of the running process, and that of the owner's. */
	const volatile uint32_t *process;
	uint32_t own_process;
	LIST_ENTRY(upmu_owner) link;
};

int upmu_owner_claim(struct upmu_owner *owner);
void upmu_owner_release(struct upmu_owner *owner);
/*
 * For a handle that its user keeps from other threads and children. These take no lock and allocate
 * nothing: area serves as the thread's rseq if the C library has registered none.
 */
void upmu_owner_claim_unlisted(struct upmu_owner *owner, struct rseq *area);
void upmu_owner_release_unlisted(const struct upmu_owner *owner, struct rseq *area);
/* One lock for the process, which fork() leaves free. Disable cancellation around it. */
void upmu_owner_lock(void);
void upmu_owner_unlock(void);

static inline uintptr_t upmu_thread_pointer(void)
{
	uintptr_t pointer;

#ifdef __x86_64__
	__asm__("mov %%fs:0, %0" : "=r"(pointer));
#else
	__asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
	return pointer;
}

static inline bool upmu_owner_forked(const struct upmu_owner *owner)
{
	return *owner->process != owner->own_process;
}

static inline bool upmu_owner_is_caller(const struct upmu_owner *owner)
{
	return __atomic_load_n(&owner->thread, __ATOMIC_RELAXED) == upmu_thread_pointer() &&
	       !upmu_owner_forked(owner);
}

/* For the owner only. */
static inline uint32_t upmu_owner_cpu(const struct upmu_owner *owner)
{
	return owner->rseq ? owner->rseq->cpu_id_start : (uint32_t)sched_getcpu();
}

#endif
