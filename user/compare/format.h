/* SPDX-License-Identifier: MIT */
/* The wording that gates and reports share. */
#ifndef UPMU_COMPARE_FORMAT_H
#define UPMU_COMPARE_FORMAT_H

#include <jansson.h>

#include "util/format.h"

/* Appends a sentence to a JSON array. */
void compare_say(json_t *sentences, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* With its sign. A change that is not zero never reads as zero. */
struct upmu_word compare_percent(double fraction);
/* Of a metric's name without its filter. Any other word after a colon is a unit mask, and stays. */
size_t compare_event_length(const char *metric);

#endif
