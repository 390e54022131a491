// SPDX-License-Identifier: MIT
#include <errno.h>
#include <pthread.h>

#include "state.h"

THREAD_LOCAL struct thread *upmu_prof_self;
THREAD_LOCAL int upmu_prof_deaf;
bool upmu_prof_inert;
struct prof_header *upmu_prof_file;
struct costs upmu_prof_costs;

/* Hooks that the runtime's own calls reach, as in an instrumented malloc(), are not counted. */
void upmu_prof_block_signals(struct saved_signals *signals)
{
	sigset_t all;

	sigfillset(&all);
	signals->error = errno;
	pthread_sigmask(SIG_BLOCK, &all, &signals->mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &signals->cancel);
	upmu_prof_deaf++;
	upmu_prof_self = NULL;
}

void upmu_prof_restore_signals(const struct saved_signals *signals, struct thread *t)
{
	upmu_prof_self = t;
	upmu_prof_deaf--;
	pthread_setcancelstate(signals->cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &signals->mask, NULL);
	errno = signals->error;
}

void upmu_prof_set_gate(struct thread *t)
{
	t->gate = t->depth || t->counters ? GATE_CLOSED : t->epoch;
}
