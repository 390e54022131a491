/* SPDX-License-Identifier: MIT */
/* From profile files and a request to a written report. */
#ifndef UPMU_PROFILE_REPORT_REPORT_H
#define UPMU_PROFILE_REPORT_REPORT_H

#include "show.h"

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
	uint32_t tid; /* 0 for all */
	struct style style;
	FILE *stream; /* if NULL, the report goes to output */
	const char *output;
};

/* Returns an exit status, after a message. */
int report_files(const struct report_request *request, char *const *paths, uint32_t count);

#endif
