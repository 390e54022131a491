// SPDX-License-Identifier: MIT
/*
 * Built with -finstrument-functions. known() runs KNOWN instructions of its own, and is called
 * from many places. "profile-work steps" finds by single-stepping how many lie between its hooks.
 */
#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <upmu/profile.h>

#define APART static __attribute__((noinline))
#define UNSEEN static __attribute__((no_instrument_function))
#define KNOWN "1000"

APART void known(void)
{
	__asm__ __volatile__(".rept " KNOWN "\n nop\n .endr");
}

APART void once(void)
{
	known();
}

APART void often(void)
{
	for (int i = 0; i < 200; i++)
		known();
}

APART void deep(int depth)
{
	if (depth)
		deep(depth - 1);
	known();
}

APART void sleeps(void)
{
	for (int i = 0; i < 3; i++) {
		usleep(1000);
		known();
	}
}

APART void *in_thread(void *unused)
{
	for (int i = 0; i < 50; i++)
		known();
	return unused;
}

APART void in_child(void)
{
	for (int i = 0; i < 7; i++)
		known();
}

APART void in_handler(int number)
{
	(void)number;
	known();
}

APART void zoned(void)
{
	UPMU_ZONE("zone");
	known();
}

APART int work(void)
{
	pthread_t threads[2];
	int status;

	once();
	often();
	deep(9);
	sleeps();
	zoned();
	signal(SIGUSR1, in_handler);
	raise(SIGUSR1);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, in_thread, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	if (!fork()) {
		in_child();
		_exit(0);
	}
	return wait(&status) < 0 || status;
}

UNSEEN void *step(pid_t child)
{
	struct user_regs_struct regs;
	struct iovec vector = { &regs, sizeof(regs) };
	int status;

	if (ptrace(PTRACE_SINGLESTEP, child, 0, 0) || waitpid(child, &status, 0) < 0 ||
	    ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &vector))
		_exit(1);
#ifdef __x86_64__
	return (void *)regs.rip;
#else
	return (void *)regs.pc;
#endif
}

UNSEEN int count_steps(void)
{
	void *enter = dlsym(RTLD_NEXT, "__cyg_profile_func_enter");
	void *leave = dlsym(RTLD_NEXT, "__cyg_profile_func_exit");
	long steps = 0; /* leaves out the call of the exit hook, which is part of the hook */
	pid_t child;

	known(); /* binds the hooks */
	child = fork();
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		raise(SIGSTOP);
		known();
		_exit(0);
	}
	waitpid(child, NULL, 0);
	while (step(child) != enter)
		;
	while ((size_t)((char *)step(child) - (char *)known) > 100)
		;
	while (step(child) != leave)
		steps++;
	kill(child, SIGKILL);
	printf("%ld\n", steps);
	return 0;
}

/* Prints every descriptor that it can have while a second thread has counters too. */
APART void *take_descriptors(void *unused)
{
	for (int fd; (fd = dup(0)) >= 0;)
		printf("%d ", fd);
	known();
	return unused;
}

UNSEEN int use_descriptors(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, take_descriptors, NULL);
	pthread_join(thread, NULL);
	for (int fd = 3; fd < getdtablesize(); fd++)
		close(fd);
	once();
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "descriptors"))
		return use_descriptors();
	return argc > 1 && !strcmp(argv[1], "steps") ? count_steps() : work();
}
