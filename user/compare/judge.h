/* SPDX-License-Identifier: MIT */
/* From the values of two sides to verdicts. */
#ifndef UPMU_COMPARE_JUDGE_H
#define UPMU_COMPARE_JUDGE_H

#include "compare.h"

/* Makes c->row anew, for the caller to free. */
void compare_judge(struct comparison *c);
/* Whether --filter takes this name. */
bool compare_chosen(const struct comparison *c, const char *benchmark);
const char *compare_verdict_name(const struct compare_row *row);

#endif
