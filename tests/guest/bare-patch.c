// SPDX-License-Identifier: MIT
/*
 * Usage: bare-patch ROUNDS. One thread changes a function that another keeps calling, as the kernel
 * does for a static key. Prints in how many rounds the caller was left with the old code.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define WORDS 400
#define VALUE_MASK 0xffU

#ifdef __x86_64__
#define LOAD(value) (0x00b09066U | (value) << 24) /* nop; mov $value, %al */
#define FILLER 0x90c1ff48U /* inc %rcx; nop */
#define RETURN 0xc3U
#define SERIALISE() \
	__asm__ __volatile__("xor %%eax, %%eax; cpuid" ::: "eax", "ebx", "ecx", "edx", "memory")
#else
#define LOAD(value) (0x52800000U | (value) << 5) /* mov w0, #value */
#define FILLER 0x91000421U /* add x1, x1, #1 */
#define RETURN 0xd65f03c0U
#define SERIALISE() __asm__ __volatile__("isb" ::: "memory")
#endif

static union {
	uint32_t *words;
	uint8_t (*call)(void);
} code;
static atomic_uint patched, checked;
static unsigned int rounds;

static void patch(unsigned int value)
{
	__atomic_store_n(code.words, LOAD(value & VALUE_MASK), __ATOMIC_RELAXED);
	__builtin___clear_cache((char *)code.words, (char *)(code.words + WORDS));
}

/* Two writes a round: the first has the caller translate anew, the second comes meanwhile. */
static void *patcher(void *unused)
{
	for (unsigned int round = 1; round <= rounds; round++) {
		patch(~round);
		for (volatile unsigned int delay = round * 37 % 4096; delay;)
			delay = delay - 1;
		patch(round);
		patched = round;
		while (checked != round)
			sched_yield();
	}
	return unused;
}

int main(int argc, char **argv)
{
	unsigned int stale = 0;
	pthread_t thread;

	if (argc != 2)
		errx(2, "give the number of rounds");
	rounds = strtoul(argv[1], NULL, 10);
	code.words = mmap(NULL, WORDS * sizeof(*code.words), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code.words == MAP_FAILED)
		err(1, "mmap");
	for (unsigned int i = 1; i < WORDS - 1; i++)
		code.words[i] = FILLER;
	code.words[WORDS - 1] = RETURN;
	patch(0);
	if (pthread_create(&thread, NULL, patcher, NULL))
		errx(1, "cannot start a thread");
	for (unsigned int round = 1; round <= rounds; round++) {
		while (patched != round)
			code.call();
		SERIALISE();
		stale += code.call() != (round & VALUE_MASK);
		checked = round;
	}
	pthread_join(thread, NULL);
	printf("%u\n", stale);
	return 0;
}
