// SPDX-License-Identifier: MIT
#include <upmu/bench.h>

#include "workloads.h"

#define DEFINE(name)                   \
	UPMU_BENCH(name)               \
	{                              \
		UPMU_LOOP(b)           \
			work_##name(); \
	}
WORKLOADS(DEFINE)
