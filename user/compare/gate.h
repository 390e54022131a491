/* SPDX-License-Identifier: MIT */
/* --fail-above. A gate passes only on a figure that is there, trusted, and within the limit. */
#ifndef UPMU_COMPARE_GATE_H
#define UPMU_COMPARE_GATE_H

#include "compare.h"

/* Fails with -EINVAL. The caller frees gate->given in either case. */
int compare_gate_parse(struct compare_gate *gate, const char *text);
/* Whether more pairs could still change a verdict or a gate. */
bool compare_undecided(const struct comparison *c);
/* Adds a sentence to c->failures for each gate that fails, and to c->warnings for a near miss. */
void compare_gates_check(const struct comparison *c);

#endif
