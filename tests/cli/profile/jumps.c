// SPDX-License-Identifier: MIT
/* Calls that do not return, or not in order: jumps, signals and coroutines. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>

#include "scene.h"

#define STACK_SIZE 65536
/* Then the timer stops, so a scene ends even where a signal takes longer than the period. */
#define MOST_SIGNALS 2000

static sigjmp_buf target;
static volatile long handled;
static timer_t timer;

/* Its frame reaches below those that a jump left, so its stack pointer looks like a child's. */
APART void after(void)
{
	volatile char large[2048];

	large[0] = 1;
	sink = large[0];
}

APART void jumper(void)
{
	siglongjmp(target, 1);
}

APART void middle(void)
{
	jumper();
	sink = 0;
}

INLINED void inlined(void)
{
	middle();
}

APART void jumps(long count)
{
	for (volatile long i = 0; i < count; i++) {
		if (!sigsetjmp(target, 0))
			inlined();
		after();
	}
}

APART void quit(void)
{
	pthread_exit(NULL);
}

APART void farewell(void *unused)
{
	(void)unused;
	after();
}

APART void *quitter(void *key)
{
	pthread_setspecific(*(pthread_key_t *)key, key);
	quit();
	return NULL;
}

APART void quits(long count)
{
	pthread_key_t key;
	pthread_t thread;

	pthread_key_create(&key, farewell);
	while (count--) {
		pthread_create(&thread, NULL, quitter, &key);
		pthread_join(thread, NULL);
		after();
	}
}

/* A jump out of a sanitized libupmu would leave its frames' marks on the stack below the target. */
void unpoison(void *start, size_t size) __asm__("__asan_unpoison_memory_region")
	__attribute__((weak));
static char *target_frame;

APART void handler(int number)
{
	handled = handled + 1;
	if (handled == MOST_SIGNALS)
		timer_settime(timer, 0, &(struct itimerspec){ 0 }, NULL);
	leaf();
	if (number != SIGPROF)
		return;
	if (unpoison)
		unpoison(target_frame - STACK_SIZE, STACK_SIZE);
	siglongjmp(target, 1);
}

UNSEEN void start_timer(int number, long microseconds)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = number };
	struct itimerspec period = { { 0, microseconds * 1000 }, { 0, microseconds * 1000 } };

	sigaction(number, &action, NULL);
	timer_create(CLOCK_MONOTONIC, &event, &timer);
	timer_settime(timer, 0, &period, NULL);
}

UNSEEN void stop_timer(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
}

/* Most of the time goes to the hooks, so most signals land in one. Prints the true counts. */
APART void signals(long count)
{
	long calls = 0;

	start_timer(SIGALRM, 200);
	for (; handled < count; calls++)
		leaf();
	stop_timer();
	printf("%ld %ld\n", handled, calls + handled);
}

APART void branch(long depth);

APART void twig(long depth)
{
	branch(depth);
	sink = -depth;
}

APART void branch(long depth)
{
	if (depth) {
		branch(depth - 1);
		twig(depth - 1);
	}
	sink = depth;
}

/* Every call is on a new path, so signals land while nodes are being added. */
APART void grows(long depth)
{
	start_timer(SIGALRM, 100);
	branch(depth);
	stop_timer();
	printf("%ld\n", handled);
}

APART void on_signal_stack(long count)
{
	char memory[STACK_SIZE];

	sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof(memory) }, NULL);
	signals(count);
	after();
}

APART void escapes(long count)
{
	target_frame = __builtin_frame_address(0);
	if (!sigsetjmp(target, 1))
		start_timer(SIGPROF, 200);
	while (handled < count)
		leaf();
	stop_timer();
	after();
	printf("%ld\n", handled);
}

static ucontext_t scheduler, tasks[2];

APART void yield(int task)
{
	swapcontext(&tasks[task], &scheduler);
}

APART void task(int number, int count)
{
	while (count--) {
		leaf();
		yield(number);
	}
}

/* One stack lies above the scheduler's frames, and the other far below them. */
APART void coroutines(long count)
{
	static char low[STACK_SIZE];
	char high[STACK_SIZE];

	for (int i = 0; i < 2; i++) {
		getcontext(&tasks[i]);
		tasks[i].uc_stack = (stack_t){ .ss_sp = i ? high : low, .ss_size = STACK_SIZE };
		tasks[i].uc_link = &scheduler;
		makecontext(&tasks[i], (void (*)(void))task, 2, i, (int)count);
	}
	for (long i = 0; i < 2 * (count + 1); i++) {
		swapcontext(&scheduler, &tasks[i % 2]);
		after();
	}
}

/* The profiler is not told of this kind of jump. */
static void *hidden_target[5];

APART void hidden_jumper(void)
{
#if defined(__x86_64__) || !defined(__clang__)
	__builtin_longjmp(hidden_target, 1);
#endif
}

APART void hidden(long count)
{
	for (volatile long i = 0; i < count; i++) {
#if defined(__x86_64__) || !defined(__clang__)
		if (!__builtin_setjmp(hidden_target))
#endif
			hidden_jumper();
	}
	sink = (long)hidden_target[0];
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "jumps", jumps },	{ "quits", quits },
		{ "signals", signals }, { "altstack", on_signal_stack },
		{ "escapes", escapes }, { "coroutines", coroutines },
		{ "hidden", hidden },	{ "grows", grows },
		{ NULL, NULL },
	};

	return play(scenes, argc, argv);
}
