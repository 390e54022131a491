/* SPDX-License-Identifier: MIT */
/* The command line of a benchmark program. */
#ifndef UPMU_BENCH_OPTIONS_H
#define UPMU_BENCH_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define UNIT_AUTO (-1)
#define PIN_AUTO (-1)
#define PIN_NONE (-2)

/* Each does what the one before it does, and more. */
enum upmu_reset {
	RESET_NONE,
	RESET_CLEANUP, /* calls the hook */
	RESET_LIGHT, /* trims the heap */
	RESET_HEAVY /* evicts the caches */
};

enum upmu_output {
	OUTPUT_JSON,
	OUTPUT_CSV,
	OUTPUT_HTML,
	OUTPUTS
};

struct upmu_bench_options {
	const char *events; /* NULL for the default */
	const char *filter;
	const char *output[OUTPUTS]; /* a path, "-" or NULL */
	int source; /* enum upmu_source */
	int unit; /* enum upmu_unit, or UNIT_AUTO */
	int reset; /* enum upmu_reset */
	int cpu; /* or PIN_* */
	uint64_t iterations, samples; /* 0 if they are to be found */
	uint64_t min_turns;
	double warmup_ns, sample_ns, min_ns, max_ns;
	double wait_ns; /* for the whole run: how long to go on while the core is slowed */
	double precision; /* a fraction */
	bool list;
	char *words; /* storage for the variable's words, for the caller to free */
};

extern const char *const upmu_reset_names[];
extern const char upmu_bench_help[];

/* Returns 0, OPTIONS_HELP, or -EINVAL with a sentence for upmu_error(). */
int upmu_bench_options_parse(struct upmu_bench_options *options, int argc, char **argv);

#endif
