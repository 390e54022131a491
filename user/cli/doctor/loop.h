/* SPDX-License-Identifier: MIT */
/* Counts a loop of known length on each core, from a process of its own. */
#ifndef UPMU_CLI_DOCTOR_LOOP_H
#define UPMU_CLI_DOCTOR_LOOP_H

#include <upmu.h>

#include "cli/state.h"

#define LOOP_ROUNDS 100000 /* each is two instructions, one of them a branch */
#define LOOP_SECONDS 5

/* The events whose count over the loop is known. */
enum loop_event {
	LOOP_CYCLES,
	LOOP_INSTRUCTIONS,
	LOOP_BRANCHES,
	LOOP_REF_CYCLES,
	LOOP_EVENTS
};

enum loop_outcome {
	LOOP_TIMED_OUT,
	LOOP_COUNTED,
	LOOP_NOTHING_KNOWN, /* the core is held, with none of the events above */
	LOOP_OUT_OF_REACH, /* this process may not run there */
	LOOP_FAILED, /* see why */
	LOOP_CRASHED,
};

struct loop_result {
	unsigned int cpu;
	enum loop_outcome outcome;
	enum upmu_source source;
	uint32_t asked; /* bit per event that the source claims to count */
	uint32_t with_kernel; /* of those, the ones that count interrupts too */
	uint64_t least[LOOP_EVENTS]; /* over the unflagged tries; UPMU_INVALID if there was none */
	char why[256]; /* the loop failed, or the library left an event out */
};

extern const char *const loop_event_names[LOOP_EVENTS];

/* Counts the loop on all of cpus at once. Returns how many results, for the caller to free. */
int loop_count(const struct upmu_cpus *cpus, const struct state *state,
	       struct loop_result **results);

#endif
