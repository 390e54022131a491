// SPDX-License-Identifier: MIT
/*
 * A library whose dlclose() comes after the profiler's. Before it returns, a thread that has called
 * the closed plug-in loads another at the same address, and calls that.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#define EXPORTED __attribute__((visibility("default"), no_instrument_function))

static sem_t called, closed;
static pthread_t thread;

static __attribute__((no_instrument_function)) void *call_both(void *first)
{
	((void (*)(void))dlsym(first, "entry"))();
	sem_post(&called);
	sem_wait(&closed);
	((void (*)(void))dlsym(dlopen("second.so", RTLD_NOW), "entry"))();
	return NULL;
}

EXPORTED int dlclose(void *handle)
{
	int result;

	pthread_create(&thread, NULL, call_both, handle);
	sem_wait(&called);
	result = ((int (*)(void *))dlsym(RTLD_NEXT, "dlclose"))(handle);
	sem_post(&closed);
	pthread_join(thread, NULL);
	return result;
}
