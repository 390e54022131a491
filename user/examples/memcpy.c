// SPDX-License-Identifier: MIT
/*
 * memcpy() from a cache line to far beyond the caches. Shows set-up and tear-down, and bytes per
 * second. Try --html memcpy.html, and --reset heavy for the cost of a cold copy.
 */
#include <stdlib.h>
#include <string.h>

#include <upmu/bench.h>

static void allocate(struct upmu_bench *b)
{
	size_t size = 2 * upmu_bench_arg(b);
	char *memory = aligned_alloc(64, size);

	if (!memory) {
		upmu_bench_skip(b, "there is not enough memory");
		return;
	}
	/* Touch every page now, or the first copy would measure page faults. */
	memset(memory, 1, size);
	upmu_bench_set_data(b, memory);
}

static void release(struct upmu_bench *b)
{
	free(upmu_bench_data(b));
}

UPMU_BENCH(memcpy, UPMU_RANGE(64, 16 << 20, 8), UPMU_SETUP(allocate), UPMU_TEARDOWN(release))
{
	size_t size = upmu_bench_arg(b);
	char *from = upmu_bench_data(b), *to = from + size;

	upmu_bench_bytes(b, (double)size);
	UPMU_LOOP(b) {
		memcpy(to, from, size);
		/* Nothing reads the copy, so without this the compiler could leave it out. */
		upmu_keep(to);
	}
}
