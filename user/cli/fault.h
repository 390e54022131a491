/* SPDX-License-Identifier: MIT */
/* What 'upmu run' says of a command that died on a PMU instruction. */
#ifndef UPMU_CLI_FAULT_H
#define UPMU_CLI_FAULT_H

#include "state.h"

/* What the command's process tells its parent of the lease, which is gone once it has died. */
struct lease_summary {
	uint32_t id;
	enum upmu_pmu_family family;
	int nr_layouts;
	struct upmu_layout layout[UPMU_MAX_CORE_TYPES];
};

void fault_summarise_lease(struct lease_summary *lease, const struct state *state);
/* Prints one sentence. The index is that of an audit's reply. */
void fault_explain(const struct lease_summary *lease, uint32_t index);

#endif
