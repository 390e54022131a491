/* SPDX-License-Identifier: MIT */
/* From results, the harness's or Google Benchmark's, to one value for each metric and process. */
#ifndef UPMU_COMPARE_READ_H
#define UPMU_COMPARE_READ_H

#include "compare.h"

/* Adds the runs in a file to a side, which starts zeroed but for its name. Fails with -EINVAL. */
int compare_read(struct compare_side *side, const char *path);
void compare_side_free(struct compare_side *side);

#endif
