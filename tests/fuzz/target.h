/* SPDX-License-Identifier: MIT */
#ifndef UPMU_TESTS_TARGET_H
#define UPMU_TESTS_TARGET_H

#include <stdlib.h>

#include "properties.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void stop_if(const char *broken)
{
	if (!broken)
		return;
	fprintf(stderr, "broken: %s\nlast sentence: %s\n", broken, upmu_error());
	abort();
}

#endif
