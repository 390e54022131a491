/* SPDX-License-Identifier: MIT */
/* Counts a loop of known length on each core, from a process of its own. */
#ifndef UPMU_CLI_DOCTOR_LOOP_H
#define UPMU_CLI_DOCTOR_LOOP_H

#include <upmu.h>

#include "selftest/known.h"

#define LOOP_SECONDS 5

enum loop_outcome {
	LOOP_TIMED_OUT,
	LOOP_COUNTED,
	LOOP_NOTHING_KNOWN, /* the core is held, with none of the events above */
	LOOP_OUT_OF_REACH, /* this process may not run there */
	LOOP_FAILED, /* see why */
	LOOP_CRASHED,
	LOOP_UNDEFINED, /* SIGILL */
};

struct loop_result {
	unsigned int cpu;
	enum loop_outcome outcome;
	enum upmu_source source;
	uint32_t asked; /* bit per event that the source claims to count */
	uint32_t with_kernel; /* of those, the ones that count interrupts too */
	uint64_t least[KNOWN_EVENTS]; /* over the unflagged tries; UPMU_INVALID if there was none */
	char why[256]; /* the loop failed, or the library left an event out */
};

/* Counts the loop on all of cpus at once. Returns one result for each, for the caller to free. */
struct loop_result *loop_count(const struct upmu_cpus *cpus);

#endif
