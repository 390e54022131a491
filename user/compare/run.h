/* SPDX-License-Identifier: MIT */
/* --run: two programs, in pairs of fresh processes. */
#ifndef UPMU_COMPARE_RUN_H
#define UPMU_COMPARE_RUN_H

#include "compare.h"

/*
 * Runs the programs that the sides are named after, and judges them. Fails as posix_spawn() and
 * compare_read() do; or with -ECHILD or -ENODATA, and then sets c->last_words.
 */
int compare_run(struct comparison *c, void (*progress)(size_t pair, size_t pairs));

#endif
