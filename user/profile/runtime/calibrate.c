// SPDX-License-Identifier: MIT
/* Measures what the hooks cost, by calling them. Runs with signals blocked. */

#include "calibrate.h"
#include "hooks.h"
#include "stack.h"

#define ROUNDS 15
#define CALLS 200

/* With counters the hooks ignore their arguments here, so no instruction has to set them. */
void bare_enter(void) __asm__("upmu_prof_enter");
void bare_exit(void) __asm__("upmu_prof_exit");

_Static_assert(sizeof(((struct thread *)0)->scratch) >= sizeof(int64_t[PROF_MAX_EVENTS][ROUNDS]),
	       "a thread has room for the rounds");

/* Not by qsort(), which may allocate. */
static int64_t median(int64_t *values)
{
	for (int i = 1; i < ROUNDS; i++) {
		for (int j = i; j > 0 && values[j] < values[j - 1]; j--) {
			int64_t moved = values[j];

			values[j] = values[j - 1];
			values[j - 1] = moved;
		}
	}
	return values[ROUNDS / 2] > 0 ? values[ROUNDS / 2] : 0;
}

static __attribute__((noinline)) void plain(void)
{
	barrier();
}

/* What the compiler makes of an empty function. */
static __attribute__((noinline)) void instrumented(void)
{
	__cyg_profile_func_enter(instrumented, __builtin_return_address(0));
	__cyg_profile_func_exit(instrumented, __builtin_return_address(0));
}

static int64_t time_calls(void (*volatile function)(void))
{
	uint64_t start = upmu_ticks_ordered();

	for (int i = 0; i < CALLS; i++)
		function();
	return (int64_t)((upmu_ticks_ordered() - start) << PROF_TIME_SHIFT) / CALLS;
}

static void calibrate_clock(struct thread *t, struct costs *costs)
{
	int64_t inner[ROUNDS], whole[ROUNDS], skipped[ROUNDS];
	struct prof_node *node;

	instrumented();
	/* The frame just left is still there. */
	node = node_at(t, t->top[1].node);
	if (t->top[1].kind != FRAME_TIMED)
		return;
	for (int i = 0; i < ROUNDS; i++) {
		int64_t bare = time_calls(plain);

		node->total = 0;
		whole[i] = time_calls(instrumented) - bare;
		inner[i] = node->total / CALLS;
		node->flags |= PROF_NODE_SKIPPED;
		skipped[i] = time_calls(instrumented) - bare;
		node->flags &= ~PROF_NODE_SKIPPED;
	}
	costs->inner = median(inner);
	costs->outer = median(whole) > costs->inner ? median(whole) - costs->inner : 0;
	costs->skipped = median(skipped);
}

/* Each leaves in the thread's sample what lay between its two hooks. */
static __attribute__((noinline)) void enter_then_exit(void)
{
	bare_enter();
	bare_exit();
	barrier();
}

static __attribute__((noinline)) void exit_then_enter(void)
{
	bare_exit();
	bare_enter();
	barrier();
}

static int64_t calibrate_pair(struct thread *t, void (*pair)(void), int64_t *counts)
{
	int64_t(*values)[ROUNDS] = (void *)t->scratch;
	int64_t times[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		pair();
		times[round] = t->level[0].now - t->previous.now;
		for (uint32_t i = 0; i < t->counters; i++)
			values[i][round] = t->level[0].counts[i] - t->previous.counts[i];
	}
	for (uint32_t i = 0; i < t->counters; i++)
		counts[i] = median(values[i]);
	return median(times);
}

void upmu_prof_calibrate(struct thread *t)
{
	struct thread *hidden = t->task->thread;
	struct costs found = { 0 };

	t->costs = found;
	t->inner = t->cost = t->skipped = 0;
	t->task->thread = t;
	t->calibrating = true;
	if (t->handle)
		upmu_start(t->handle, &t->level[0].sample);
	if (t->counters) {
		found.inner = calibrate_pair(t, enter_then_exit, found.counts[OP_EXIT]);
		found.outer = calibrate_pair(t, exit_then_enter, found.counts[OP_ENTER]);
	} else {
		calibrate_clock(t, &found);
	}
	t->calibrating = false;
	t->task->thread = hidden;
	t->costs = found;
}
