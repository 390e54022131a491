// SPDX-License-Identifier: MIT
/* What a program has to itself: its descriptors, its address space, and the loader's lock. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "scene.h"

static pthread_barrier_t all;
static sem_t ready, done;

APART void *idle(void *unused)
{
	leaf();
	sem_post(&ready);
	pthread_barrier_wait(&all);
	return unused;
}

UNSEEN void start_idlers(long count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 18);
	pthread_barrier_init(&all, NULL, count + 1);
	while (count--) {
		if (pthread_create(&thread, &small, idle, NULL))
			exit(1);
		sem_wait(&ready);
	}
}

/* Prints the numbers that open() gives, up to the limit, and whether anything read from them. */
APART void descriptors(long threads)
{
	struct rlimit limit;
	int fd;

	start_idlers(threads);
	while ((fd = open("/proc/self/exe", O_RDONLY)) >= 0)
		printf("%d ", fd);
	getrlimit(RLIMIT_NOFILE, &limit);
	printf("of %ld\n", (long)limit.rlim_cur);
	closefrom(3);
	fd = open("/proc/self/exe", O_RDONLY);
	for (int other = fd + 1; other < (int)limit.rlim_cur; other++)
		dup2(fd, other);
	leaf();
	fflush(stdout);
	if (!fork())
		_exit(fcntl(fd, F_GETFD) || fcntl(fd + 1, F_GETFD));
	wait(&fd);
	printf("offset %ld, child %d\n", (long)lseek(3, 0, SEEK_CUR), fd);
	/* A sanitizer would need a descriptor at exit(). */
	_exit(fflush(stdout));
}

UNSEEN long address_space(void)
{
	char text[64] = "";
	int fd = open("/proc/self/statm", O_RDONLY);

	sink = read(fd, text, sizeof(text) - 1);
	close(fd);
	return strtol(text, NULL, 10) * getpagesize();
}

/* Prints the MiB of address space before and after it has started the threads. */
APART void spacious(long threads)
{
	long before = address_space();

	start_idlers(threads);
	printf("%ld %ld\n", before >> 20, address_space() >> 20);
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

/* Its tree needs more address space than the program leaves. */
APART void cramped(long depth)
{
	struct rlimit limit;

	getrlimit(RLIMIT_AS, &limit);
	setrlimit(RLIMIT_AS, &(struct rlimit){ address_space() + (1 << 20), limit.rlim_max });
	branch(depth);
	setrlimit(RLIMIT_AS, &limit);
}

UNSEEN int keep_lock(struct dl_phdr_info *info, size_t size, void *data)
{
	(void)info;
	(void)size;
	(void)data;
	sem_post(&ready);
	sem_wait(&done);
	return 1;
}

UNSEEN void *sit_in_loader(void *unused)
{
	dl_iterate_phdr(keep_lock, NULL);
	return unused;
}

/* A plug-in's first calls, in children and in the parent, while a thread has the loader's lock. */
APART void locked(long unused)
{
	void (*entry)(void) = (void (*)(void))dlsym(dlopen("first.so", RTLD_NOW), "entry");
	pthread_t thread;

	(void)unused;
	pthread_create(&thread, NULL, sit_in_loader, NULL);
	sem_wait(&ready);
	for (int bare = 0; bare < 2; bare++) {
		if (!(bare ? _Fork() : fork())) {
			entry();
			_exit(0);
		}
		wait(NULL);
	}
	entry();
	sem_post(&done);
	pthread_join(thread, NULL);
}

UNSEEN void *be_cancelled(void *entry)
{
	pthread_cancel(pthread_self());
	((void (*)(void))entry)();
	return NULL;
}

/* A call is no cancellation point. */
APART void cancels(long unused)
{
	pthread_t thread;
	void *result;

	(void)unused;
	pthread_create(&thread, NULL, be_cancelled, dlsym(dlopen("first.so", RTLD_NOW), "entry"));
	pthread_join(thread, &result);
	exit(result != NULL);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "descriptors", descriptors }, { "spacious", spacious }, { "cramped", cramped },
		{ "locked", locked },		{ "cancels", cancels },	  { NULL, NULL },
	};

	return play(scenes, argc, argv);
}
