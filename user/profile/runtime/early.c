// SPDX-License-Identifier: MIT
/*
 * The loader runs ifunc resolvers while it relocates, and a program's preinit functions before the
 * C library has its environment. Their hooks wait here. There is only one thread so early.
 */
#include <errno.h>

#include "early.h"

#define MAX_EARLY 2048

static struct early_hook {
	struct call call;
	uint64_t time;
	enum operation op;
} kept[MAX_EARLY];

static uint32_t nr_kept;
static bool overflowed, started;

bool upmu_prof_can_start(void)
{
	static const volatile void *const volatile relocated = &relocated;

	if (started)
		return true;
	if (relocated != &relocated)
		return false;
	barrier();
	/* glibc sets this last when it starts. A program's own copy is NULL until it is relocated. */
	return program_invocation_name && *program_invocation_name;
}

void upmu_prof_set_started(void)
{
	started = true;
}

void upmu_prof_keep_early(enum operation op, const struct call *call)
{
	struct early_hook *hook = &kept[nr_kept];

	if (op != OP_ENTER && op != OP_EXIT)
		return;
	if (nr_kept == MAX_EARLY) {
		overflowed = true;
		return;
	}
	hook->call = *call;
	hook->time = prof_now();
	hook->op = op;
	nr_kept++;
}

bool upmu_prof_has_early(void)
{
	return nr_kept;
}

void upmu_prof_replay_early(struct thread *t)
{
	uint32_t count = __atomic_exchange_n(&nr_kept, 0, __ATOMIC_RELAXED);

	if (!count)
		return;
	for (uint32_t i = 0; i < count; i++) {
		t->level[0].now = kept[i].time;
		upmu_prof_apply(t, kept[i].op, &kept[i].call);
		if (t->counters) {
			node_counts(node_at(t, t->top->node))->invalid = UINT32_MAX;
			t->tree->sample_flags |= UPMU_F_MISSING;
		}
	}
	upmu_prof_apply(t, OP_FINISH, NULL);
	t->tree->last = t->level[0].now;
	t->tree->overhead = prof_now() - t->level[0].now;
	if (overflowed)
		prof_raise(t->file, PROF_EARLY_LOST);
}
