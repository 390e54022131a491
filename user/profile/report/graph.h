/* SPDX-License-Identifier: MIT */
/* The call graph for other tools: folded stacks, and callgrind's format. */
#ifndef UPMU_PROFILE_REPORT_GRAPH_H
#define UPMU_PROFILE_REPORT_GRAPH_H

#include "cells.h"

int show_folded(FILE *out, const void *report);
int show_callgrind(FILE *out, const void *report);

#endif
