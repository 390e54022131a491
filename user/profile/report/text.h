/* SPDX-License-Identifier: MIT */
/* Tables for a terminal. */
#ifndef UPMU_PROFILE_REPORT_TEXT_H
#define UPMU_PROFILE_REPORT_TEXT_H

#include "cells.h"

int show_text(FILE *out, const void *report);

#endif
