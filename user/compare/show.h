/* SPDX-License-Identifier: MIT */
/* A judged comparison as text and as JSON. */
#ifndef UPMU_COMPARE_SHOW_H
#define UPMU_COMPARE_SHOW_H

#include "compare.h"

/* Adds to c->warnings what a reader should know of the two sides. Check the gates first. */
void compare_warn(const struct comparison *c);
void compare_print(FILE *out, const struct comparison *c);
/* A new object, or NULL if memory ran out. */
json_t *compare_json(const struct comparison *c);

#endif
