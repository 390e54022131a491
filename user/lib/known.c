// SPDX-License-Identifier: MIT
#include <string.h>

#include <linux/perf_event.h>

#include "known.h"
#include "macros.h"

/* KVM adds one to a counter for each instruction that it emulates, even with nothing behind it. */
#define MORE_THAN_EMULATED 256
/* Errata lose a few. */
#define NEARLY(count) ((count) - (count) / 8)

#ifdef __x86_64__
#define RAW_INSTRUCTIONS 0xc0
#define STAND_IN PERF_COUNT_HW_BRANCH_INSTRUCTIONS
#else
#define RAW_INSTRUCTIONS 0x08
#define STAND_IN PERF_COUNT_HW_INSTRUCTIONS
#endif

const struct upmu_encoding upmu_known_stand_in = { true, PERF_TYPE_HARDWARE, .config = STAND_IN };

static const struct {
	uint32_t type;
	uint64_t config, least;
} known_events[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, NEARLY(2 * UPMU_KNOWN_ROUNDS) },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, NEARLY(UPMU_KNOWN_ROUNDS) },
	/* No core takes 16 branches in a cycle. Reference cycles may be slower, and come in lumps. */
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, UPMU_KNOWN_ROUNDS / 16 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, 1 },
	{ PERF_TYPE_RAW, RAW_INSTRUCTIONS, NEARLY(2 * UPMU_KNOWN_ROUNDS) },
};

void upmu_known_loop(uint64_t rounds)
{
#ifdef __x86_64__
	__asm__ __volatile__("1: sub $1, %0\n\tjnz 1b" : "+r"(rounds) : : "cc", "memory");
#else
	__asm__ __volatile__("1: subs %0, %0, #1\n\tb.ne 1b" : "+r"(rounds) : : "cc", "memory");
#endif
}

uint64_t upmu_known_least(const struct upmu_event *event, int type)
{
	const struct upmu_encoding *on = &event->on[type];

	if (!(event->filter & UPMU_FILTER_USER) || upmu_encoding_needs_register(on))
		return 0;
	/* Apple numbers its events otherwise. */
	if (on->type == PERF_TYPE_RAW && !strncmp(upmu_topology()->type[type].name, "apple", 5))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(known_events); i++)
		if (on->type == known_events[i].type && on->config == known_events[i].config)
			return known_events[i].least;
	return 0;
}

bool upmu_known_proves(uint64_t least, uint64_t count)
{
	return count >= (least ? least : MORE_THAN_EMULATED);
}
