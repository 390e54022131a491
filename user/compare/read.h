/* SPDX-License-Identifier: MIT */
/* From results, the harness's or Google Benchmark's, to one value for each metric and process. */
#ifndef UPMU_COMPARE_READ_H
#define UPMU_COMPARE_READ_H

#include "entry.h"

/* Adds the runs that compare_load() gave to a side. Fails with -EINVAL. */
int compare_read(struct compare_side *side, const json_t *documents,
		 const struct compare_process *process);

#endif
