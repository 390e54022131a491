/* SPDX-License-Identifier: MIT */
/*
 * For the profiler, whose threads get their counters wherever their first hook happens to run: in a
 * signal handler, inside malloc(), or in the child of a process with many threads. All that
 * allocates or takes a lock is done once, for a template.
 */
#ifndef UPMU_LIB_TEMPLATE_H
#define UPMU_LIB_TEMPLATE_H

#include <stdbool.h>

#include <upmu.h>

/* Returns a duplicate of fd for the handle to keep in its place, or -1. */
typedef int upmu_descriptor_mover(int fd, void *data);

/* As upmu_open(), but the result counts nothing and is never freed. NULL on failure. */
UPMU_API struct upmu *upmu_template_open(const char *events, const struct upmu_options *options);
/*
 * A handle for the calling thread with the template's events, or NULL. It is async-signal-safe, and
 * so are the handle's regions. The caller must not use the handle in another thread or process.
 */
UPMU_API struct upmu *upmu_template_copy(const struct upmu *model, upmu_descriptor_mover *move,
					 void *data);
/* Frees a copy. One that was inherited from a parent process keeps counting for that. */
UPMU_API void upmu_template_release(struct upmu *u, bool inherited);

#endif
