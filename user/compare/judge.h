/* SPDX-License-Identifier: MIT */
/* From the values of two sides to verdicts. */
#ifndef UPMU_COMPARE_JUDGE_H
#define UPMU_COMPARE_JUDGE_H

#include "compare.h"

/* Makes c->row anew, for the caller to free. */
void compare_judge(struct comparison *c);
const char *compare_verdict_name(const struct compare_row *row);

#endif
