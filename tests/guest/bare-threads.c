// SPDX-License-Identifier: MIT
/*
 * bare-threads INDEX: eight threads on CPUs 0 and 1 each count a loop of their own length, while
 * the first thread keeps moving them. Prints, for each, the loop's length, its count, and how often
 * the thread was preempted and moved meanwhile.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bare.h"

#define THREADS 8

static struct worker {
	pthread_t thread;
	_Atomic pid_t id; /* while it is in its loop */
	uint32_t length, count;
	long preemptions, moves;
} workers[THREADS];

static uint32_t counter;
static atomic_int finished;
static pthread_barrier_t all_started;

static void *work(void *data)
{
	struct worker *worker = data;
	struct rusage before, after;

	pthread_barrier_wait(&all_started);
	getrusage(RUSAGE_THREAD, &before);
	worker->id = gettid();
	worker->count = bare_count(counter, worker->length);
	worker->id = 0;
	getrusage(RUSAGE_THREAD, &after);
	worker->preemptions = after.ru_nivcsw - before.ru_nivcsw;
	finished++;
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: bare-threads INDEX");
	counter = strtoul(argv[1], NULL, 0);
	pthread_barrier_init(&all_started, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++) {
		workers[i].length = 16000000 + i * 1111110;
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			errx(1, "cannot start a thread");
	}
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		err(1, "sched_setscheduler");
	pthread_barrier_wait(&all_started);
	for (int round = 0; finished < THREADS; round++) {
		for (int i = 0; i < THREADS; i++) {
			pid_t id = workers[i].id;

			workers[i].moves += id && !bare_pin(id, (round + i) % 2);
		}
		usleep(2000);
	}
	for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
		pthread_join(worker->thread, NULL);
		printf("%u %u %ld %ld\n", worker->length, worker->count, worker->preemptions,
		       worker->moves);
	}
	return 0;
}
