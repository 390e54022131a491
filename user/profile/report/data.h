/* SPDX-License-Identifier: MIT */
/* Tables for programs: CSV and JSON. Times are always in nanoseconds. */
#ifndef UPMU_PROFILE_REPORT_DATA_H
#define UPMU_PROFILE_REPORT_DATA_H

#include "util/json_stream.h"
#include "util/text.h"
#include "cells.h"

#define REPORT_VERSION 1 /* of the JSON */

int show_csv(FILE *out, const void *report);
int show_json(FILE *out, const void *report);

/* Each returns a new reference. */
json_t *json_number(double value);
json_t *json_known(const char *text); /* null if it is empty */
json_t *json_row(const struct profile *profile, const struct report_row *row);
json_t *json_run(const struct report_view *view);

#endif
