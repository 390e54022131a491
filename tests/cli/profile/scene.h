/* SPDX-License-Identifier: MIT */
/*
 * Programs to be profiled. The first argument names a scene, and the second is its number. It plays
 * in a second thread or in a forked child if SCENE_IN is "thread" or "child".
 */
#ifndef UPMU_TESTS_SCENE_H
#define UPMU_TESTS_SCENE_H

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define UNSEEN static __attribute__((no_instrument_function))

struct scene {
	const char *name;
	void (*play)(long number);
};

static volatile long sink;

APART __attribute__((unused)) void leaf(void)
{
	sink = sink + 1;
}

static long scene_number;

UNSEEN void *play_in_thread(void *scene)
{
	sigset_t none;

	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
	((const struct scene *)scene)->play(scene_number);
	return NULL;
}

/* Returns what a shell would give as the scene's status. */
UNSEEN int play_in(const struct scene *scene, const char *place)
{
	pthread_t thread;
	sigset_t all;
	int status;

	if (place && !strcmp(place, "thread")) {
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, NULL);
		return pthread_create(&thread, NULL, play_in_thread, (void *)scene) ||
		       pthread_join(thread, NULL);
	}
	if (place && !strcmp(place, "child") && fork() && wait(&status) > 0)
		return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	scene->play(scene_number);
	return 0;
}

UNSEEN __attribute__((unused)) int play(const struct scene *scene, int argc, char **argv)
{
	scene_number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (; argc > 1 && scene->name; scene++) {
		if (!strcmp(argv[1], scene->name))
			return play_in(scene, getenv("SCENE_IN"));
	}
	return 64;
}

#endif
