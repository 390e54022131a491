/* SPDX-License-Identifier: MIT */
/* What one copy of a snippet costs. */
#ifndef UPMU_ASM_MEASURE_H
#define UPMU_ASM_MEASURE_H

#include <upmu.h>

#include "code.h"
#include "lib/error.h"
#include "lib/event.h"

struct asm_request {
	struct asm_code init, snippet;
	struct upmu_events events; /* the first is cycles */
	bool events_named; /* by the user, who then wants to hear of those that are missing */
	uint64_t unroll, loops; /* 0: automatic */
	uint64_t cpu;
	double timeout; /* seconds for one run of the loop */
	double max_time; /* seconds of sampling, after which a result stays unsteady */
};

struct asm_count {
	double value; /* per copy; NaN if it was not counted */
	char unit[8];
	char missing[UPMU_ERROR_SIZE]; /* then: why not */
};

struct asm_result {
	double cycles; /* count[0], or else the estimate */
	double ns;
	enum upmu_source source; /* of the cycles; UPMU_SOURCE_CLOCK if they are estimated */
	bool steady;
	unsigned long unroll, loops;
	unsigned long samples, dropped;
	struct asm_count count[UPMU_MAX_EVENTS];
};

static inline const char *asm_source_name(enum upmu_source source)
{
	return source == UPMU_SOURCE_CLOCK ? "estimate" : upmu_source_name(source);
}

/*
 * Measures in a child process, and leaves a sentence for upmu_error() whatever becomes of that.
 * -ENOTSUP means an instruction that this CPU does not have.
 */
int asm_measure(const struct asm_request *request, struct asm_result *result);

#endif
