/* SPDX-License-Identifier: MIT */
/* What the module holds, as the tool fetches and shows it. */
#ifndef UPMU_CLI_STATE_H
#define UPMU_CLI_STATE_H

#include <jansson.h>
#include <stdio.h>

#include "lib/netlink/control.h"

#define CPU_LIST_SIZE 1024
#define STATE_COUNTERS_SIZE (UPMU_MAX_EVENTS * (UPMU_MAX_NAME + 32))

struct state {
	struct upmu_info info;
	struct upmu_core_info *core;
	struct upmu_layout *layout;
	int nr_cores, nr_layouts;
	const struct upmu_topology *topology;
};

struct state_cause {
	const char *key, *text, *cure;
};

struct state_change {
	uint32_t flag;
	const char *key, *made, *undone;
};

/* Ends with a flag of 0. */
extern const struct state_change state_changes[];

/* Fails as the library does. With cpus, keeps only what concerns them. */
int state_read(struct state *state, const struct upmu_cpus *cpus);
void state_free(struct state *state);

/* The online CPUs, less those that isolcpus= or nohz_full= shields. */
void state_unshielded_cpus(struct upmu_cpus *cpus);
/* With CAP_PERFMON, has the module read back its registers on cpus; NULL: the unshielded ones. */
void state_audit(const struct upmu_cpus *cpus);

const struct state_cause *state_cause(enum upmu_cause cause);
const char *state_family_name(enum upmu_pmu_family family);
void state_print(FILE *out, const struct state *state);
/* The caller drops the reference. */
json_t *state_json(const struct state *state);
/* UPMU_COUNTERS for the caller's lease. False if an index depends on the type of core. */
bool state_format_counters(const struct state *state, char text[STATE_COUNTERS_SIZE]);

#endif
