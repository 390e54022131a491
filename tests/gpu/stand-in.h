/* SPDX-License-Identifier: MIT */
/* What a test sets and sees in the stand-in driver, which exports it as "stand_in". */
#ifndef UPMU_TEST_STAND_IN_H
#define UPMU_TEST_STAND_IN_H

#include <stdbool.h>

struct CUstream_st {
	double ms; /* when its queued work ends: add to it to "launch a kernel" */
	bool capturing;
	bool foreign; /* of another context */
};

struct stand_in {
	const char *failing; /* this call returns failure, after it has worked "grace" times */
	unsigned int failure;
	int grace;
	bool started, has_context;
	int device; /* of the current context */
	int events; /* made and not destroyed */
	struct CUstream_st default_stream;
	char calls[1024]; /* each name, and a space */
};

#endif
