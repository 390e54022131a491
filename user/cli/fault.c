// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "cli.h"
#include "fault.h"
#include "lib/macros.h"
#include "util/alloc.h"
#include "util/format.h"

void fault_summarise_lease(struct lease_summary *lease, const struct state *state)
{
	lease->id = state->info.lease;
	lease->family = state->info.family;
	for (int n = 0; n < state->nr_layouts && lease->nr_layouts < UPMU_MAX_CORE_TYPES; n++) {
		if (state->layout[n].lease == lease->id)
			lease->layout[lease->nr_layouts++] = state->layout[n];
	}
}

/* The caller frees the text. */
static char *list_counters(const struct lease_summary *lease)
{
	char cpus[CPU_LIST_SIZE], *text;
	const char *separator = "";
	size_t size;
	FILE *out = upmu_xalloc_check(open_memstream(&text, &size));

	for (int n = 0; n < lease->nr_layouts; n++) {
		const struct upmu_layout *layout = &lease->layout[n];

		for (int i = 0; i < layout->count; i++, separator = ", ")
			fprintf(out, "%s%s at %s", separator, layout->counter[i].name,
				upmu_format_index(layout->counter[i].index).text);
		fprintf(out, " on CPU %s", upmu_cpus_format(&layout->cpus, cpus, sizeof(cpus)));
	}
	fclose(out);
	return text;
}

static bool every_layout_has(const struct lease_summary *lease, uint32_t index)
{
	int found = 0;

	for (int n = 0; n < lease->nr_layouts; n++) {
		for (int i = 0; i < lease->layout[n].count; i++) {
			if (lease->layout[n].counter[i].index == index)
				found++;
		}
	}
	return found == lease->nr_layouts;
}

/* What a program that reads this index was probably written for. */
static struct upmu_word guess_counter(enum upmu_pmu_family family, uint32_t index)
{
	static const char *const fixed[] = { "instructions", "cycles", "reference cycles",
					     "slots" };
	bool x86 = family == UPMU_FAMILY_INTEL || family == UPMU_FAMILY_AMD;

	if (x86 && index - UPMU_INDEX_INTEL_FIXED < ARRAY_SIZE(fixed))
		return upmu_word("Intel's fixed counter for %s",
				 fixed[index - UPMU_INDEX_INTEL_FIXED]);
	if (x86)
		return upmu_word("%s",
				 index < UPMU_MAX_EVENTS ? "a general counter" : "no counter");
	if (index < UPMU_INDEX_APPLE)
		return upmu_format_register(UPMU_FAMILY_PMUV3, index);
	return upmu_word("Apple's %s", upmu_format_register(UPMU_FAMILY_APPLE, index).text);
}

void fault_explain(const struct lease_summary *lease, uint32_t index)
{
	bool arm = lease->family == UPMU_FAMILY_PMUV3 || lease->family == UPMU_FAMILY_APPLE;
	char *counters = list_counters(lease);

	if (arm && index == UPMU_INDEX_NONE)
		cli_fail("the command died setting up the PMU, which the module has done for it; "
			 "remove that code, and read %s",
			 counters);
	else if (every_layout_has(lease, index))
		cli_fail(
			"the command died reading index %s, which its lease has, so it left the "
			"lease's CPUs or something took its access away; 'upmu run -- upmu doctor' "
			"may say what",
			upmu_format_index(index).text);
	else
		cli_fail("the command died reading index %s (%s), which it cannot read here; this "
			 "lease has %s, also in $UPMU_COUNTERS",
			 upmu_format_index(index).text, guess_counter(lease->family, index).text,
			 counters);
	free(counters);
}
