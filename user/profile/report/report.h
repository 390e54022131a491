/* SPDX-License-Identifier: MIT */
/* From profile files and a request to a written report. */
#ifndef UPMU_PROFILE_REPORT_REPORT_H
#define UPMU_PROFILE_REPORT_REPORT_H

#include "cells.h"

enum report_form {
	FORM_TEXT,
	FORM_CSV,
	FORM_JSON,
	FORM_FOLDED,
	FORM_CALLGRIND,
	FORM_HTML,
};

struct report_request {
	enum report_form form;
	enum table_kind kind;
	const char *subject; /* a glob, for callers and callees */
	const char *sort; /* NULL for self time */
	bool threads, diff;
	uint64_t tid; /* 0 for all */
	struct report_style style;
	FILE *stream; /* if NULL, the report goes to output */
	const char *output;
	report_warn_fn *warn;
};

/*
 * Fails with -EDOM if the key to sort by is unknown, -ESRCH if no function or thread matches, or as
 * profile_load() and upmu_outfile_write() do.
 */
int report_files(const struct report_request *request, const char *const *paths, uint32_t count);

#endif
