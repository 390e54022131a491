/* SPDX-License-Identifier: MIT */
/* One page that needs nothing else. The script takes every name from the page's text. */
#ifndef UPMU_PROFILE_REPORT_HTML_H
#define UPMU_PROFILE_REPORT_HTML_H

#include "cells.h"

int show_html(FILE *out, const void *report);

#endif
