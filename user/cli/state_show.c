// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/table.h"
#include "util/text.h"
#include "lib/macros.h"
#include "state.h"

#define NAME_OF(names, value) ((size_t)(value) < ARRAY_SIZE(names) ? (names)[value] : "unknown")
#define COLUMNS 7
#define RETAKE "'sudo upmu disable' and 'sudo upmu enable', or start the lease again"

const struct state_change state_changes[] = {
	{ UPMU_CHANGED_ACCESS, "access", "every process may read the counters",
	  "processes may no longer read the counters" },
	{ UPMU_CHANGED_RDPMC, "rdpmc", "sysfs rdpmc is set to 2", "sysfs rdpmc is as it was" },
	{ UPMU_CHANGED_WATCHDOG, "watchdog", "the NMI watchdog is stopped (kernel.nmi_watchdog=0)",
	  "the NMI watchdog runs again" },
	{ UPMU_CHANGED_FIRMWARE, "firmware",
	  "counters that firmware or another driver had enabled are stopped",
	  "the counters of the firmware or the other driver run again, from 0" },
	{ 0 }
};

static const struct state_cause causes[] = {
	[UPMU_CAUSE_NONE] = { "unknown", "this release does not know why", "run " RETAKE },
	[UPMU_CAUSE_PERF] = { "perf", "a pinned perf event took the counters",
			      "end the program that opened it, then run " RETAKE },
	[UPMU_CAUSE_WATCHDOG] = { "watchdog", "the NMI watchdog took the counters",
				  "run 'sudo sysctl kernel.nmi_watchdog=0', then " RETAKE },
	[UPMU_CAUSE_REGISTERS] = { "registers", "something else wrote the PMU's registers",
				   "stop whatever uses the msr driver, unload other counter "
				   "modules (see 'lsmod'), then run " RETAKE },
	[UPMU_CAUSE_ACCESS] = { "access", "sysfs rdpmc or kernel.perf_user_access was changed",
				"leave that setting to the module, and run " RETAKE },
	[UPMU_CAUSE_FAILED] = { "failed", "the core could not be taken when it came online",
				"see 'sudo dmesg', then run " RETAKE },
	[UPMU_CAUSE_UNBACKED] = { "unbacked", "a counter did not count when the core came online",
				  "a hypervisor may have too few to give, so count fewer events" },
};

static const char *const family_keys[] = { "none", "pmuv3", "intel", "amd", "apple" };
static const char *const family_names[] = { "no", "Arm PMUv3", "Intel", "AMD", "Apple" };
static const char *const mode_keys[] = { "idle", "machine", "leases" };
static const char *const mode_names[] = { "idle", "machine-wide", "leases" };
static const char *const state_keys[] = { "free", "held", "offline", "dead" };

const struct state_cause *state_cause(enum upmu_cause cause)
{
	return &causes[(size_t)cause < ARRAY_SIZE(causes) ? cause : UPMU_CAUSE_NONE];
}

const char *state_family_name(enum upmu_pmu_family family)
{
	return NAME_OF(family_names, family);
}

static const char *pmu_name(const struct state *state, unsigned int cpu)
{
	for (int i = 0; i < state->topology->count; i++) {
		const struct upmu_core_type *type = &state->topology->type[i];

		if (*type->name && upmu_cpus_has(&type->cpus, cpu))
			return type->name;
	}
	return NULL;
}

static void put_row(struct upmu_table *table, const char *const cell[COLUMNS])
{
	upmu_table_row(table, cell[0]);
	for (int i = 1; i < COLUMNS; i++)
		upmu_table_add(table, cell[i] ? cell[i] : "-");
}

static struct upmu_word describe_holder(const struct upmu_layout *layout)
{
	struct upmu_word lease =
		upmu_word("lease %u: pid %u, %u thread%s", layout->lease, layout->holder,
			  layout->threads, layout->threads == 1 ? "" : "s");

	if (!layout->lease)
		return upmu_word("machine-wide");
	if (layout->refused)
		return upmu_word("%s, %u more over the limit", lease.text, layout->refused);
	return lease;
}

static void put_layout(struct upmu_table *table, const struct state *state,
		       const struct upmu_layout *layout)
{
	char cpus[CPU_LIST_SIZE], event[UPMU_MAX_NAME + 4];
	struct upmu_cpus counting = { 0 };
	const char *type = NULL;

	for (int i = 0; i < state->nr_cores; i++) {
		const struct upmu_core_info *core = &state->core[i];

		if (core->state == UPMU_STATE_HELD && upmu_cpus_has(&layout->cpus, core->cpu)) {
			upmu_cpus_add(&counting, core->cpu);
			type = pmu_name(state, core->cpu);
		}
	}
	if (!upmu_cpus_count(&counting))
		return;
	upmu_cpus_format(&counting, cpus, sizeof(cpus));
	for (int i = 0; i < layout->count; i++) {
		const struct upmu_counter_info *counter = &layout->counter[i];

		snprintf(event, sizeof(event), "%s:%s", counter->name,
			 upmu_filter_name(counter->filter));
		put_row(table,
			(const char *[]){
				cpus, type, event, upmu_format_index(counter->index).text,
				upmu_word("%u", counter->width).text,
				upmu_format_register(state->info.family, counter->index).text,
				describe_holder(layout).text });
	}
}

static bool shown_by_a_layout(const struct state *state, const struct upmu_core_info *core)
{
	for (int i = 0; core->state == UPMU_STATE_HELD && i < state->nr_layouts; i++) {
		if (upmu_cpus_has(&state->layout[i].cpus, core->cpu))
			return true;
	}
	return false;
}

static struct upmu_word describe_core(const struct upmu_core_info *core)
{
	if (core->state == UPMU_STATE_DEAD)
		return upmu_word("dead: %s", state_cause(core->cause)->text);
	if (core->state == UPMU_STATE_HELD)
		return upmu_word("a lease that only its members and root may see");
	return upmu_word("%s", NAME_OF(state_keys, core->state));
}

/* One row for each set of cores that are alike, and count nothing that the caller may see. */
static void put_other_cores(struct upmu_table *table, const struct state *state)
{
	struct upmu_cpus done = { 0 };

	for (int i = 0; i < state->nr_cores; i++) {
		const struct upmu_core_info *core = &state->core[i];
		const char *type = pmu_name(state, core->cpu);
		char cpus[CPU_LIST_SIZE];
		struct upmu_cpus alike = { 0 };

		if (upmu_cpus_has(&done, core->cpu) || shown_by_a_layout(state, core))
			continue;
		for (const struct upmu_core_info *c = core; c < state->core + state->nr_cores;
		     c++) {
			if (c->state != core->state || c->cause != core->cause ||
			    pmu_name(state, c->cpu) != type || shown_by_a_layout(state, c))
				continue;
			upmu_cpus_add(&alike, c->cpu);
			upmu_cpus_add(&done, c->cpu);
		}
		upmu_cpus_format(&alike, cpus, sizeof(cpus));
		put_row(table, (const char *[COLUMNS]){ cpus, type,
							[COLUMNS - 1] = describe_core(core).text });
	}
}

void state_print(FILE *out, const struct state *state)
{
	const struct upmu_info *info = &state->info;
	struct upmu_table table = { .left = true, .plain = true };

	fprintf(out, "Mode: %s (%s counters, module %s)\n", NAME_OF(mode_names, info->mode),
		state_family_name(info->family), info->version);
	put_row(&table,
		(const char *[]){ "CPUS", "TYPE", "EVENT", "INDEX", "BITS", "REGISTER", "HOLDER" });
	for (int i = 0; i < state->nr_layouts; i++)
		put_layout(&table, state, &state->layout[i]);
	put_other_cores(&table, state);
	upmu_table_print(out, &table);
	upmu_table_free(&table);
	if (state->nr_layouts)
		fputs("Filters: :u counts user mode only, :k the kernel only, :uk both\n", out);
	for (const struct state_change *change = state_changes; change->flag; change++) {
		if (info->changes & change->flag)
			fprintf(out, "Changed: %s\n", change->made);
	}
	if (!info->readers)
		return;
	fprintf(out, "Readers: %u", info->readers);
	for (uint32_t i = 0; i < info->nr_pids; i++)
		fprintf(out, "%s %u", i ? "," : "; pid", info->pid[i]);
	fputc('\n', out);
}

static json_t *number_or_null(uint32_t number)
{
	return number ? json_integer(number) : json_null();
}

static json_t *core_json(const struct state *state, const struct upmu_core_info *core)
{
	bool dead = core->state == UPMU_STATE_DEAD;

	return json_pack("{sI ss ss? sI ss? sI sI sI so}", "cpu", (json_int_t)core->cpu, "state",
			 NAME_OF(state_keys, core->state), "cause",
			 dead ? state_cause(core->cause)->key : NULL, "generation",
			 (json_int_t)core->generation, "pmu", pmu_name(state, core->cpu),
			 "core_type", (json_int_t)core->core_type, "general_counters",
			 (json_int_t)core->general, "fixed_counters", (json_int_t)core->fixed,
			 "layout", number_or_null(core->layout));
}

static json_t *counter_json(enum upmu_pmu_family family, const struct upmu_counter_info *counter)
{
	return json_pack("{so ss sI sI ss ss}", "event", upmu_json_text(counter->name), "filter",
			 upmu_filter_name(counter->filter), "index", (json_int_t)counter->index,
			 "width", (json_int_t)counter->width, "register",
			 upmu_format_register(family, counter->index).text, "code",
			 upmu_word("0x%" PRIx64, counter->code).text);
}

static json_t *layout_json(enum upmu_pmu_family family, const struct upmu_layout *layout)
{
	json_t *cpus = json_array(), *counters = json_array(), *lease = json_null();

	for (unsigned int cpu = 0; cpu < UPMU_MAX_CPUS; cpu++) {
		if (upmu_cpus_has(&layout->cpus, cpu))
			upmu_json_append(cpus, json_integer(cpu));
	}
	for (int i = 0; i < layout->count; i++)
		upmu_json_append(counters, counter_json(family, &layout->counter[i]));
	if (layout->lease)
		lease = json_pack("{sI so sI sI}", "id", (json_int_t)layout->lease, "pid",
				  number_or_null(layout->holder), "threads",
				  (json_int_t)layout->threads, "refused_threads",
				  (json_int_t)layout->refused);
	return json_pack("{sI so sI so so}", "id", (json_int_t)layout->id, "cpus", cpus,
			 "core_type", (json_int_t)layout->core_type, "lease", lease, "counters",
			 counters);
}

json_t *state_json(const struct state *state)
{
	const struct upmu_info *info = &state->info;
	json_t *changes = json_array(), *pids = json_array();
	json_t *cores = json_array(), *layouts = json_array();

	for (const struct state_change *change = state_changes; change->flag; change++) {
		if (info->changes & change->flag)
			upmu_json_append(changes, json_string(change->key));
	}
	for (uint32_t i = 0; i < info->nr_pids; i++)
		upmu_json_append(pids, json_integer(info->pid[i]));
	for (int i = 0; i < state->nr_cores; i++)
		upmu_json_append(cores, core_json(state, &state->core[i]));
	for (int i = 0; i < state->nr_layouts; i++)
		upmu_json_append(layouts, layout_json(info->family, &state->layout[i]));
	return upmu_xalloc_check(json_pack(
		"{si so ss ss so sI so so so so}", "version", 1, "module",
		upmu_json_text(info->version), "family", NAME_OF(family_keys, info->family), "mode",
		NAME_OF(mode_keys, info->mode), "changes", changes, "readers",
		(json_int_t)info->readers, "reader_pids", pids, "lease",
		number_or_null(info->lease), "cores", cores, "layouts", layouts));
}
