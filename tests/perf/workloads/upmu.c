// SPDX-License-Identifier: MIT
#include <upmu/bench.h>

#include "allocating.h"

#define DEFINE(name)                   \
	UPMU_BENCH(name)               \
	{                              \
		UPMU_LOOP(b)           \
			work_##name(); \
	}
WORKLOADS(DEFINE)
#ifdef WITH_ALLOCATING
ALLOCATING(DEFINE)
#endif
