/* SPDX-License-Identifier: MIT */
/* What changed between two profiles, function by function. */
#ifndef UPMU_PROFILE_REPORT_DIFF_H
#define UPMU_PROFILE_REPORT_DIFF_H

#include "cells.h"

int show_diff_text(FILE *out, const void *report);
int show_diff_csv(FILE *out, const void *report);
int show_diff_json(FILE *out, const void *report);

#endif
