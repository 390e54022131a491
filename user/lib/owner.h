/* SPDX-License-Identifier: MIT */
/* Which thread a handle belongs to, and which CPU that thread is on. */
#ifndef UPMU_LIB_OWNER_H
#define UPMU_LIB_OWNER_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

struct upmu_owner {
	/* Its thread pointer; 0 once it has exited, and in a child, where that value comes again. */
	uintptr_t thread;
	/* From any thread's pointer to its CPU number; 0 unless the C library registers rseq. */
	ptrdiff_t cpu_offset;
	const volatile uint32_t *cpu; /* NULL without rseq */
	/* The number of the running process, and that of the owner's. */
	const volatile uint32_t *process;
	uint32_t own_process;
	LIST_ENTRY(upmu_owner) link;
};

int upmu_owner_claim(struct upmu_owner *owner);
void upmu_owner_release(struct upmu_owner *owner);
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
	return owner->cpu ? *owner->cpu : (uint32_t)sched_getcpu();
}

#endif
