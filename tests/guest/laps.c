// SPDX-License-Identifier: MIT
/*
 * Regions in which the emulated Arm CPUs' fast event takes a 32-bit counter round and round. Prints
 * "exact" or "wrapped" for each, and fails if one has a wrong count and no flag.
 */
#include "region.h"

#define FAST_EVENT "r00ff"
#define FAST_RATE 128
#define TENTH_OF_A_LAP ((UINT64_C(1) << 32) / FAST_RATE / 10 / LONG_LOOP_BLOCK * LONG_LOOP_BLOCK)

static void measure_region(struct upmu *u, uint64_t instructions)
{
	volatile uint64_t n = instructions;
	struct upmu_sample s;

	upmu_start(u, &s);
	LONG_LOOP(n);
	upmu_stop(u, &s);
	/* Kernel threads get a turn in so long a time, and add nothing to a user-mode count. */
	expect(s.flags & ~(UPMU_F_PREEMPTED | UPMU_F_WRAPPED), 0);
	if (!(s.flags & UPMU_F_WRAPPED))
		expect(s.value[0], instructions * FAST_RATE);
	puts(s.flags & UPMU_F_WRAPPED ? "wrapped" : "exact");
}

/* A lease's counter is written at each switch, so the sleeps start it at several points of a lap. */
static void laps(void)
{
	static const unsigned int tenths[] = { 1, 33, 1, 27, 1 };
	struct sched_param priority = { .sched_priority = 99 };
	struct upmu *u;

	move_to(1);
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "cannot become a real-time thread");
	u = open_events(FAST_EVENT);
	for (size_t i = 0; i < sizeof(tenths) / sizeof(*tenths); i++) {
		measure_region(u, tenths[i] * TENTH_OF_A_LAP);
		if (i)
			usleep(1000);
	}
	upmu_close(u);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = { { "laps", laps }, { NULL, NULL } };

	return run_cases(argc, argv, cases);
}
