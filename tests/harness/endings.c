// SPDX-License-Identifier: MIT
/*
 * A program that ends in mid-run. Its second benchmark does what $ENDING names, in the hook that
 * $WHERE names or else in its body, once that has run $AFTER times.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <upmu/bench.h>

static sem_t asked, answered;
static pid_t first_pid;
static long calls;

static bool names(const char *variable, const char *value)
{
	return getenv(variable) && !strcmp(getenv(variable), value);
}

static int recurse(int depth) /* NOLINT(misc-no-recursion) */
{
	char frame[4096];

	upmu_hide(depth);
	upmu_keep(frame);
	if (depth >= 0)
		depth += recurse(depth + 1);
	upmu_keep(frame);
	return depth;
}

/* Leaves a heap that the next malloc() or free() may die of. */
static void wreck_heap(void)
{
	char *block = malloc(2000);

	upmu_hide(block);
	memset(block - 16, 0xff, 8000);
	upmu_keep(block);
	abort();
}

static void *end_program(void *unused)
{
	if (names("ENDING", "segv"))
		raise(SIGSEGV);
	if (names("ENDING", "overflow"))
		recurse(0);
	if (names("ENDING", "heap"))
		wreck_heap();
	if (names("ENDING", "kill"))
		raise(SIGKILL);
	if (names("ENDING", "exit"))
		exit(0);
	if (names("ENDING", "_exit"))
		_exit(0);
	if (names("ENDING", "exit_group"))
		syscall(SYS_exit_group, 0);
	if (names("ENDING", "exec"))
		execlp("true", "true", NULL);
	if (names("ENDING", "closefrom")) {
		for (int fd = 0; fd < 1024; fd++)
			close(fd);
		_exit(0);
	}
	if (names("ENDING", "print")) {
		while (puts("more") >= 0)
			fflush(stdout);
	}
	/* The test reads this, and sends its signal. */
	if (names("ENDING", "wait")) {
		fprintf(stderr, "waiting %d\n", getpid());
		sleep(600);
	}
	return unused;
}

static void *serve(void *unused)
{
	while (!sem_wait(&asked)) {
		end_program(NULL);
		sem_post(&answered);
	}
	return unused;
}

/* As a library's pool of threads is: started before main(). */
static __attribute__((constructor)) void start_pool(void)
{
	pthread_t thread;

	first_pid = getpid();
	if (!getenv("POOL"))
		return;
	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	pthread_create(&thread, NULL, serve, NULL);
}

static void reach(const char *place)
{
	const char *where = getenv("WHERE"), *after = getenv("AFTER");

	if (strcmp(where ? where : "body", place) != 0 ||
	    calls++ < (after ? strtol(after, NULL, 10) : 0))
		return;
	if (getenv("POOL")) {
		sem_post(&asked);
		sem_wait(&answered);
	} else {
		end_program(NULL);
	}
}

static void set_up(struct upmu_bench *b)
{
	(void)b;
	reach("setup");
}

static void tear_down(struct upmu_bench *b)
{
	(void)b;
	reach("teardown");
}

static void count(struct upmu_bench *b)
{
	long sum = 0;

	UPMU_LOOP(b) {
		for (int i = 0; i < 100; i++)
			upmu_keep(sum += i);
	}
}

UPMU_BENCH(first)
{
	count(b);
}

UPMU_BENCH(culprit, UPMU_SETUP(set_up), UPMU_TEARDOWN(tear_down))
{
	count(b);
	reach("body");
}

UPMU_BENCH(last)
{
	count(b);
}

/* $FAMILIES more, for the tests of scale. */
static __attribute__((constructor)) void add_many(void)
{
	long families = getenv("FAMILIES") ? strtol(getenv("FAMILIES"), NULL, 10) : 0;
	char name[32];

	for (long i = 0; i < families; i++) {
		snprintf(name, sizeof(name), "many_%ld", i);
		upmu_bench_add(name, count);
	}
}

/* With $TWICE it runs twice, says what became of its own state, and exits with 7. */
int main(int argc, char **argv)
{
	int status = upmu_bench_main(argc, argv);
	struct sigaction action;
	sigset_t blocked;

	if (!getenv("TWICE"))
		return status;
	status |= upmu_bench_main(argc, argv);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	sigaction(SIGPIPE, NULL, &action);
	printf("status %d, %ld calls, %s pid, SIGTERM %s, SIGPIPE %s\n", status, calls,
	       getpid() == first_pid ? "same" : "another",
	       sigismember(&blocked, SIGTERM) ? "blocked" : "open",
	       action.sa_handler == SIG_DFL ? "default" : "changed");
	return 7;
}
