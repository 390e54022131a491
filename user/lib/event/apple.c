// SPDX-License-Identifier: MIT
/* The events of Apple's M1 and M2, which neither sysfs nor libpfm4 names. */
#include <linux/perf_event.h>

#include "lib/macros.h"
#include "names.h"

#define INST_BRANCH 0x8d
#define BRANCH_MISPRED_NONSPEC 0xcb

/* Names and numbers are those of Linux's driver. NONSPEC means that only retired work counts. */
static const struct apple_event {
	uint8_t code;
	const char *name, *description;
} apple_events[] = {
	{ 0x01, "RETIRE_UOP", "Micro-operations retired" },
	{ 0x02, "CORE_ACTIVE_CYCLE", "Cycles while the core is active" },
	{ 0x04, "L1I_TLB_FILL", "Fills of the first instruction TLB" },
	{ 0x05, "L1D_TLB_FILL", "Fills of the first data TLB" },
	{ 0x07, "MMU_TABLE_WALK_INSTRUCTION", "Page table reads for fetches" },
	{ 0x08, "MMU_TABLE_WALK_DATA", "Page table reads for loads and stores" },
	{ 0x0a, "L2_TLB_MISS_INSTRUCTION", "Fetches that missed the second TLB" },
	{ 0x0b, "L2_TLB_MISS_DATA", "Loads and stores that missed the second TLB" },
	{ 0x0d, "MMU_VIRTUAL_MEMORY_FAULT_NONSPEC", "Accesses that faulted" },
	{ 0x52, "SCHEDULE_UOP", "Micro-operations issued to an execution unit" },
	{ 0x6c, "INTERRUPT_PENDING", "Cycles with a masked interrupt waiting" },
	{ 0x70, "MAP_STALL_DISPATCH", "Cycles in which dispatch held up renaming" },
	{ 0x75, "MAP_REWIND", "Cycles in which renaming recovered from a flush" },
	{ 0x76, "MAP_STALL", "Cycles in which renaming stalled" },
	{ 0x7c, "MAP_INT_UOP", "Integer micro-operations renamed" },
	{ 0x7d, "MAP_LDST_UOP", "Load and store micro-operations renamed" },
	{ 0x7e, "MAP_SIMD_UOP", "SIMD and floating-point micro-operations renamed" },
	{ 0x84, "FLUSH_RESTART_OTHER_NONSPEC", "Flushes other than for branches or ordering" },
	{ 0x8c, "INST_ALL", "Instructions retired" },
	{ INST_BRANCH, "INST_BRANCH", "Branches retired" },
	{ 0x8e, "INST_BRANCH_CALL", "Calls retired" },
	{ 0x8f, "INST_BRANCH_RET", "Returns retired" },
	{ 0x90, "INST_BRANCH_TAKEN", "Taken branches retired" },
	{ 0x93, "INST_BRANCH_INDIR", "Indirect branches retired" },
	{ 0x94, "INST_BRANCH_COND", "Conditional branches retired" },
	{ 0x95, "INST_INT_LD", "Integer loads retired" },
	{ 0x96, "INST_INT_ST", "Integer stores retired" },
	{ 0x97, "INST_INT_ALU", "Integer arithmetic and logic retired" },
	{ 0x98, "INST_SIMD_LD", "SIMD and floating-point loads retired" },
	{ 0x99, "INST_SIMD_ST", "SIMD and floating-point stores retired" },
	{ 0x9a, "INST_SIMD_ALU", "SIMD and floating-point arithmetic retired" },
	{ 0x9b, "INST_LDST", "Loads and stores retired" },
	{ 0x9c, "INST_BARRIER", "Barriers retired" },
	{ 0xa0, "L1D_TLB_ACCESS", "Look-ups in the first data TLB" },
	{ 0xa1, "L1D_TLB_MISS", "Misses in the first data TLB" },
	{ 0xa2, "L1D_CACHE_MISS_ST", "Stores that missed the first data cache" },
	{ 0xa3, "L1D_CACHE_MISS_LD", "Loads that missed the first data cache" },
	{ 0xa6, "LD_UNIT_UOP", "Micro-operations in the load unit" },
	{ 0xa7, "ST_UNIT_UOP", "Micro-operations in the store unit" },
	{ 0xa8, "L1D_CACHE_WRITEBACK", "Lines written back from the first data cache" },
	{ 0xb1, "LDST_X64_UOP", "Loads and stores across a 64-byte boundary" },
	{ 0xb2, "LDST_XPG_UOP", "Loads and stores across a page boundary" },
	{ 0xb3, "ATOMIC_OR_EXCLUSIVE_SUCC", "Atomic or exclusive accesses that succeeded" },
	{ 0xb4, "ATOMIC_OR_EXCLUSIVE_FAIL", "Atomic or exclusive accesses that failed" },
	{ 0xbf, "L1D_CACHE_MISS_LD_NONSPEC", "Retired loads that missed the first data cache" },
	{ 0xc0, "L1D_CACHE_MISS_ST_NONSPEC", "Retired stores that missed the first data cache" },
	{ 0xc1, "L1D_TLB_MISS_NONSPEC", "Retired accesses that missed the first data TLB" },
	{ 0xc4, "ST_MEMORY_ORDER_VIOLATION_NONSPEC", "Stores that a later load wrongly passed" },
	{ 0xc5, "BRANCH_COND_MISPRED_NONSPEC", "Mispredicted conditional branches" },
	{ 0xc6, "BRANCH_INDIR_MISPRED_NONSPEC", "Mispredicted indirect branches" },
	{ 0xc8, "BRANCH_RET_INDIR_MISPRED_NONSPEC", "Mispredicted returns" },
	{ 0xca, "BRANCH_CALL_INDIR_MISPRED_NONSPEC", "Mispredicted indirect calls" },
	{ BRANCH_MISPRED_NONSPEC, "BRANCH_MISPRED_NONSPEC", "Mispredicted branches" },
	{ 0xd4, "L1I_TLB_MISS_DEMAND", "Fetches that missed the first instruction TLB" },
	{ 0xd6, "MAP_DISPATCH_BUBBLE", "Renaming had nothing to work on" },
	{ 0xdb, "L1I_CACHE_MISS_DEMAND", "Fetches that missed the first instruction cache" },
	{ 0xde, "FETCH_RESTART", "Restarts of the fetch unit" },
	{ 0xe5, "ST_NT_UOP", "Non-temporal store micro-operations" },
	{ 0xe6, "LD_NT_UOP", "Non-temporal load micro-operations" },
};

/* Other generations number their events otherwise. */
static bool is_m1_or_m2(const struct upmu_topology *topology)
{
	const char *core = upmu_name_after(topology->type[0].name, "apple");

	return core && upmu_name_after_any(core, "icestorm firestorm blizzard avalanche");
}

int upmu_apple_find(const struct upmu_topology *topology, const char *name,
		    struct upmu_event *event)
{
	if (!is_m1_or_m2(topology))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(apple_events); i++) {
		if (!upmu_name_equal(name, apple_events[i].name))
			continue;
		upmu_event_set_all(event, topology, PERF_TYPE_RAW, apple_events[i].code);
		return upmu_event_set_name(event, "%s", apple_events[i].name);
	}
	return 0;
}

void upmu_apple_each(const struct upmu_topology *topology, upmu_name_visitor *visit, void *context)
{
	if (!is_m1_or_m2(topology))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(apple_events); i++)
		visit(&(struct upmu_name){ apple_events[i].name, "apple",
					   apple_events[i].description, "" },
		      context);
}

void upmu_apple_add_branches(const struct upmu_topology *topology, struct upmu_event *event)
{
	if (!is_m1_or_m2(topology))
		return;
	for (struct upmu_encoding *on = event->on; on < event->on + topology->count; on++) {
		bool misses = on->config == PERF_COUNT_HW_BRANCH_MISSES;

		if (on->type != PERF_TYPE_HARDWARE ||
		    (!misses && on->config != PERF_COUNT_HW_BRANCH_INSTRUCTIONS))
			continue;
		on->type = PERF_TYPE_RAW;
		on->config = misses ? BRANCH_MISPRED_NONSPEC : INST_BRANCH;
	}
}
