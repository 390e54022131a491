/* SPDX-License-Identifier: MIT */
/* From facts to findings. No system calls. */
#ifndef UPMU_CLI_DOCTOR_DIAGNOSE_H
#define UPMU_CLI_DOCTOR_DIAGNOSE_H

#include "facts.h"

#define MAX_FINDINGS 48

enum finding_level {
	LEVEL_OK,
	LEVEL_NOTE, /* a limit worth knowing */
	LEVEL_PROBLEM
};

struct finding {
	const char *check; /* a key that scripts may rely on */
	enum finding_level level;
	char text[CPU_LIST_SIZE + 512];
	char cure[512]; /* empty if none is needed */
};

struct diagnosis {
	int count;
	struct finding finding[MAX_FINDINGS];
};

void diagnose(struct diagnosis *diagnosis, const struct facts *facts);

#endif
