// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common.h"

static _Thread_local unsigned short sequence[3];

void random_seed(uint64_t seed)
{
	/* Spreads small seeds, which would otherwise start alike. */
	seed = (seed + 1) * 0x9e3779b97f4a7c15ULL;
	for (int i = 0; i < 3; i++)
		sequence[i] = seed >> 16 * (i + 1);
}

uint64_t random_next(void)
{
	uint64_t high = (uint32_t)jrand48(sequence);

	return high << 32 | (uint32_t)jrand48(sequence);
}

unsigned int random_below(unsigned int limit)
{
	return (unsigned int)(erand48(sequence) * limit);
}

bool one_in(unsigned int odds)
{
	return !random_below(odds);
}

void *share(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(2, "mmap");
	return memory;
}

uint64_t number_argument(const char *text)
{
	char *end;
	uint64_t number = strtoull(text, &end, 0);

	if (end == text || *end)
		errx(2, "'%s' is not a number", text);
	return number;
}
