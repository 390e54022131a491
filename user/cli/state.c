// SPDX-License-Identifier: MIT
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/sysfs.h"
#include "state.h"

static void keep_only(struct state *state, const struct upmu_cpus *cpus)
{
	int kept = 0;

	for (int i = 0; i < state->nr_cores; i++) {
		if (upmu_cpus_has(cpus, state->core[i].cpu))
			state->core[kept++] = state->core[i];
	}
	state->nr_cores = kept;

	kept = 0;
	for (int i = 0; i < state->nr_layouts; i++) {
		struct upmu_layout *layout = &state->layout[i];

		for (size_t byte = 0; byte < sizeof(cpus->bits); byte++)
			layout->cpus.bits[byte] &= cpus->bits[byte];
		if (upmu_cpus_count(&layout->cpus))
			state->layout[kept++] = *layout;
	}
	state->nr_layouts = kept;
}

int state_read(struct state *state, const struct upmu_cpus *cpus)
{
	int result;

	*state = (struct state){ .topology = upmu_topology() };
	result = upmu_control_info(&state->info);
	if (result < 0 || state->info.family == UPMU_FAMILY_NONE)
		return result;
	result = state->nr_cores = upmu_control_cores(&state->core);
	if (result >= 0)
		result = state->nr_layouts = upmu_control_layouts(&state->layout);
	if (result < 0) {
		state_free(state);
		return result;
	}
	if (cpus)
		keep_only(state, cpus);
	return 0;
}

void state_free(struct state *state)
{
	free(state->core);
	free(state->layout);
	*state = (struct state){ 0 };
}

static bool is_privileged(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, data))
		return false;
	return data[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON) ||
	       data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

static void remove_listed(struct upmu_cpus *cpus, const char *path)
{
	struct upmu_cpus listed;

	if (upmu_cpus_read(&listed, path) < 0)
		return;
	for (size_t byte = 0; byte < sizeof(cpus->bits); byte++)
		cpus->bits[byte] &= ~listed.bits[byte];
}

void state_unshielded_cpus(struct upmu_cpus *cpus)
{
	if (upmu_cpus_read(cpus, UPMU_SYSFS_CPUS "/online") < 0)
		*cpus = (struct upmu_cpus){ 0 };
	remove_listed(cpus, UPMU_SYSFS_CPUS "/isolated");
	remove_listed(cpus, UPMU_SYSFS_CPUS "/nohz_full");
}

void state_audit(const struct upmu_cpus *cpus)
{
	struct upmu_cpus unshielded;

	if (!is_privileged())
		return;
	if (!cpus) {
		state_unshielded_cpus(&unshielded);
		cpus = &unshielded;
	}
	/* Root in a user namespace is refused, and then sees what anyone does. */
	upmu_control_audit(upmu_cpus_count(cpus) ? cpus : NULL, NULL);
}

/* Returns whether every layout of the lease has event i at the same index. */
static bool merge_counter(const struct state *state, int i, struct upmu_counter_info *merged)
{
	bool alike = true;

	*merged = (struct upmu_counter_info){ 0 };
	for (int n = 0; n < state->nr_layouts; n++) {
		const struct upmu_layout *layout = &state->layout[n];

		if (layout->lease != state->info.lease || i >= layout->count)
			continue;
		if (!merged->width)
			*merged = layout->counter[i];
		if (layout->counter[i].width < merged->width)
			merged->width = layout->counter[i].width;
		alike &= layout->counter[i].index == merged->index;
	}
	return alike;
}

bool state_format_counters(const struct state *state, char text[STATE_COUNTERS_SIZE])
{
	bool all_alike = true;
	int used = 0;

	*text = 0;
	for (int i = 0; i < UPMU_MAX_EVENTS; i++) {
		struct upmu_counter_info counter;
		char index[16] = "?";

		if (merge_counter(state, i, &counter))
			snprintf(index, sizeof(index), "%u", counter.index);
		else
			all_alike = false;
		if (!counter.width)
			break;
		used += snprintf(text + used, STATE_COUNTERS_SIZE - used, "%s%s:%s=%s/%u",
				 i ? " " : "", counter.name, upmu_filter_name(counter.filter),
				 index, counter.width);
	}
	return all_alike;
}
