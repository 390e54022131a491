// SPDX-License-Identifier: MIT
/*
 * The latency of each level of the memory hierarchy. Every load needs the one before, and the
 * order is random, so the CPU can neither overlap nor prefetch them. The argument is the size of
 * the working set; with --html chase.html the caches show as steps.
 *
 * Building a large ring is slow, so the benchmarks are resident: each is set up once. Others run
 * between its turns, so the body walks the ring, untimed, to bring it back into the caches.
 */
#include <stdlib.h>

#include <upmu/bench.h>

struct node {
	_Alignas(64) struct node *next;
};

struct ring {
	struct node *position;
	size_t count;
	struct node node[];
};

/* Sattolo's shuffle leaves one cycle through all the nodes. */
static void build_ring(struct upmu_bench *b)
{
	size_t count = upmu_bench_arg(b) / sizeof(struct node);
	struct ring *ring = aligned_alloc(64, sizeof(*ring) + count * sizeof(struct node));

	if (!ring) {
		upmu_bench_skip(b, "there is not enough memory");
		return;
	}
	ring->position = ring->node;
	ring->count = count;
	ring->node[0].next = ring->node;
	for (size_t i = 1; i < count; i++) {
		struct node *other = &ring->node[(size_t)lrand48() % i];

		ring->node[i].next = other->next;
		other->next = &ring->node[i];
	}
	upmu_bench_set_data(b, ring);
}

static void free_ring(struct upmu_bench *b)
{
	free(upmu_bench_data(b));
}

UPMU_BENCH(chase, UPMU_RANGE(4 << 10, 64 << 20, 4), UPMU_SETUP(build_ring),
	   UPMU_TEARDOWN(free_ring), UPMU_RESIDENT)
{
	struct ring *ring = upmu_bench_data(b);
	struct node *position = ring->position;

	for (size_t i = 0; i < ring->count; i++)
		upmu_keep(ring->node[i].next);
	UPMU_LOOP(b)
		position = position->next;
	/* The next sample goes on from here, and does not revisit lines that this one loaded. */
	ring->position = position;
}
