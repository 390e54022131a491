/* SPDX-License-Identifier: MIT */
/*
 * The memory of a run: all that its reports are made from. It is not the program's heap, so the
 * harness does not disturb that between samples, and a benchmark that wrecks it wrecks no results.
 * The supervisor can map it, at the same addresses, when the process that filled it has died.
 */
#ifndef UPMU_BENCH_ARENA_H
#define UPMU_BENCH_ARENA_H

#include <stddef.h>

/* Before fork(): what the child allocates will outlive it. Returns 0 or a negative errno. */
int upmu_arena_share(void);
/* In that child, which needs no descriptor. */
void upmu_arena_inherit(void);
/*
 * In the parent, before it maps anything else. Gives the child's root, which may be NULL. Fails with
 * -ENOMEM if there was one and it is lost, as when 'ulimit -f' left the file too small.
 */
int upmu_arena_recover(void **root);

/* Starts afresh. */
void upmu_arena_open(void);
/* From here until the arena is closed, upmu_arena_root() and upmu_arena_recover() give this. */
void upmu_arena_set_root(void *root);
/* NULL in a process that fork() made meanwhile. */
void *upmu_arena_root(void);
/* Frees everything. */
void upmu_arena_close(void);

/* These are as their namesakes in util/alloc.h. */
void *upmu_arena_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *upmu_arena_strdup(const char *text) __attribute__((returns_nonnull));
/* Moves a text from the heap. */
char *upmu_arena_adopt(char *text) __attribute__((returns_nonnull));
void *upmu_arena_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* The process may die at any instruction, so the element is whole before it is counted. */
#define ARENA_APPEND(array, count, ...)                                    \
	do {                                                               \
		(array) = upmu_arena_grow(array, count, sizeof(*(array))); \
		(array)[count] = __VA_ARGS__;                              \
		__atomic_store_n(&(count), (count) + 1, __ATOMIC_RELEASE); \
	} while (0)

#endif
