// SPDX-License-Identifier: MIT
/* Plain calls, threads, processes, plug-ins and ways to end. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../guest/seccomp.h"
#include "scene.h"

APART void repeat(long count)
{
	while (count--)
		leaf();
}

APART void nested(long count)
{
	repeat(count);
	leaf();
}

APART void recurse(long depth)
{
	if (depth > 1)
		recurse(depth - 1);
	sink = depth;
}

APART void sleepy(long depth)
{
	if (depth > 1)
		sleepy(depth - 1);
	else
		usleep(50000);
	sink = depth;
}

APART void left(long depth);

APART void right(long depth)
{
	if (depth) {
		left(depth - 1);
		right(depth - 1);
	}
	sink = depth;
}

APART void left(long depth)
{
	right(depth);
	sink = -depth;
}

APART void *worker(void *count)
{
	repeat((long)count);
	return NULL;
}

APART void threads(long count)
{
	pthread_t thread[4];

	for (long i = 0; i < 4; i++)
		pthread_create(&thread[i], NULL, worker, (void *)(count * (i + 1)));
	for (int i = 0; i < 4; i++)
		pthread_join(thread[i], NULL);
}

APART void churn(long count)
{
	pthread_t thread;

	while (count--) {
		pthread_create(&thread, NULL, worker, (void *)2);
		pthread_join(thread, NULL);
	}
}

APART void in_child(long count)
{
	repeat(count);
}

APART void forks(long count)
{
	repeat(count);
	for (int bare = 0; bare < 2; bare++) {
		if (!(bare ? _Fork() : fork())) {
			in_child(count);
			_exit(0);
		}
	}
	repeat(count);
	while (wait(NULL) > 0)
		;
}

/* Each call takes 20 ms, but a child sees only the end of one. */
APART pid_t spawn(void)
{
	usleep(20000);
	return fork();
}

/* A child that goes on makes the remaining calls itself. */
APART void spawns(long child_goes_on)
{
	for (volatile int i = 0; i < 2; i++) {
		if (!spawn() && !child_goes_on)
			exit(0);
		wait(NULL);
	}
}

APART void plugins(long rounds)
{
	for (long i = 0; i < 2 * rounds; i++) {
		void *plugin = dlopen(i % 2 ? "./second.so" : "./first.so", RTLD_NOW);
		void (*entry)(void) = (void (*)(void))dlsym(plugin, "entry");

		entry();
		dlclose(plugin);
	}
	unlink("first.so");
}

APART void dies(long how)
{
	repeat(1000);
	usleep(20000);
	if (how == -1)
		_exit(7);
	if (how == -2 && !unsetenv("SCENE_IN"))
		execl("/proc/self/exe", "calls", "nested", "10", NULL);
	raise((int)how);
}

/* Says when it has done its calls, and waits for its input to end. */
APART void serves(long count)
{
	repeat(count);
	printf("%d\n", getpid());
	fflush(stdout);
	sink = getchar();
	in_child(count);
}

/* Once its call path is known, it may make no system call. */
APART void sealed(long count)
{
	repeat(1);
	forbid_syscalls();
	repeat(count);
	_exit(0);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "nested", nested }, { "recurse", recurse }, { "sleepy", sleepy },
		{ "bushy", right },   { "threads", threads }, { "churn", churn },
		{ "forks", forks },   { "plugins", plugins }, { "dies", dies },
		{ "serves", serves }, { "sealed", sealed },   { "spawns", spawns },
		{ NULL, NULL },
	};

	return play(scenes, argc, argv);
}
