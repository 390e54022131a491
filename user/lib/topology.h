/* SPDX-License-Identifier: MIT */
/* The types of core that a machine has, as sysfs shows them. */
#ifndef UPMU_LIB_TOPOLOGY_H
#define UPMU_LIB_TOPOLOGY_H

#include "cpus.h"

#define UPMU_MAX_CORE_TYPES 4

/* One core PMU. A machine with none has one entry, with every CPU and an empty name. */
struct upmu_core_type {
	char name[64]; /* its folder in sysfs: "cpu", "cpu_atom", "armv8_cortex_a57" */
	uint32_t perf_type;
	struct upmu_cpus cpus;
	char model[32]; /* libpfm4's name for it, where libpfm4 cannot find that out; else empty */
};

struct upmu_topology {
	int count;
	struct upmu_core_type type[UPMU_MAX_CORE_TYPES]; /* by their first CPU */
	const char *root; /* the folder that holds sys/; "" for this machine */
	uint32_t amd_model; /* as upmu_amd_flaw() takes it; 0 for other makers */
};

/* This machine's, read once. */
const struct upmu_topology *upmu_topology(void);
/* root must outlive the topology. */
void upmu_topology_read(struct upmu_topology *topology, const char *root);
/* A CPU of no known type, such as an offline one, goes with the first. */
int upmu_topology_type_of(const struct upmu_topology *topology, unsigned int cpu);

#endif
