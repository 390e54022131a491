/* SPDX-License-Identifier: MIT */
/* Loops of known length, and what a sound counter makes of them. */
#ifndef UPMU_SELFTEST_KNOWN_H
#define UPMU_SELFTEST_KNOWN_H

#include "lib/known.h"
#include "lib/netlink/control.h"

#define KNOWN_ROUNDS 100000 /* of upmu_known_loop() */

/* The events whose count over the loop is known. */
enum known_event {
	KNOWN_CYCLES,
	KNOWN_INSTRUCTIONS,
	KNOWN_BRANCHES,
	KNOWN_REF_CYCLES,
	KNOWN_EVENTS
};

enum known_verdict {
	KNOWN_RIGHT,
	KNOWN_FLAGGED,
	KNOWN_ZERO,
	KNOWN_WRONG
};

extern const char *const known_event_names[KNOWN_EVENTS];

/* The enum known_event of this name, or -1. */
int known_event_of(const char *name);
/* With at_least, the count may rightly hold other work too, such as the kernel's. */
enum known_verdict known_judge(enum known_event event, uint64_t count, uint64_t rounds,
			       bool at_least);

/*
 * Returns whether the module holds this CPU. If so, layout is what it counts there for the caller,
 * which is empty if the CPU is held for another's lease.
 */
bool known_layout(unsigned int cpu, struct upmu_layout *layout);
/* The known events of a layout, each once, as a list for upmu_open(). It may be empty. */
void known_events_in(const struct upmu_layout *layout, char *list, size_t size);

#endif
