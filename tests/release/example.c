// SPDX-License-Identifier: MIT
/* A user's program, built against an installed upmu. */
#include <inttypes.h>
#include <stdio.h>

#include <upmu.h>

static __attribute__((noinline)) uint64_t count_loop(struct upmu *u, unsigned long turns)
{
	struct upmu_sample s;

	for (int tries = 0; tries < 100; tries++) {
		unsigned long left = turns;

		upmu_start(u, &s);
#ifdef __x86_64__
		__asm__ __volatile__("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#else
		__asm__ __volatile__("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
#endif
		if (!upmu_stop(u, &s))
			return s.value[0];
	}
	return UPMU_INVALID;
}

int main(void)
{
	struct upmu_options options = { .size = sizeof(options), .flags = UPMU_ALLOW_MISSING };
	uint64_t shorter, longer;
	struct upmu *u;

	if (upmu_open(&u, "instructions", &options) < 0) {
		fprintf(stderr, "%s\n", upmu_error());
		return 1;
	}
	shorter = count_loop(u, 1000);
	longer = count_loop(u, 2000);
	printf("%s: 1000 turns of the loop ", upmu_source_name(upmu_source(u)));
	if (shorter == UPMU_INVALID || longer == UPMU_INVALID)
		puts("could not be counted");
	else
		printf("took %" PRIu64 " instructions\n", longer - shorter);
	upmu_close(u);
	return 0;
}
