/* SPDX-License-Identifier: MIT */
/* A loop whose counts are known, to tell counters that count from those that only exist. */
#ifndef UPMU_LIB_KNOWN_H
#define UPMU_LIB_KNOWN_H

#include "event.h"

#define UPMU_KNOWN_ROUNDS 4096

/* Each of its rounds, at least one, is two instructions, of which one is a branch. */
void upmu_known_loop(uint64_t rounds);
/* The least that the event counts in UPMU_KNOWN_ROUNDS on a core of that type; 0 if not known. */
uint64_t upmu_known_least(const struct upmu_event *event, int type);
/* Whether a count shows that the counter works, given the event's upmu_known_least(). */
bool upmu_known_proves(uint64_t least, uint64_t count);
/* A known event that takes a general counter, to try one in the place of an unknown event. */
extern const struct upmu_encoding upmu_known_stand_in;

#endif
