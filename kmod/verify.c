// SPDX-License-Identifier: GPL-2.0
#include "cpu.h"
#include "event.h"
#include "verify.h"

/* About ten microseconds with interrupts off. */
#define LOOP_TURNS 16384
/* Below what the fastest core gives any of the events, and far above what emulation adds. */
#define ENOUGH (LOOP_TURNS / 16)

struct verify_run {
	const struct upmu_hw_layout *layout;
	u32 still; /* the events, by position, whose counters did not count */
};

/* Branches come first, since a host could back the others with a counter that takes nothing else. */
static const u64 sure_events[] = { PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_INSTRUCTIONS,
				   PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES };

int upmu_verify_prepare(struct upmu_hw_layout *layout, unsigned int cpu, struct upmu_extack *extack)
{
	layout->test = layout->config;
	layout->test_guard = layout->guard;
	for (unsigned int n = 0; n < ARRAY_SIZE(sure_events); n++) {
		struct upmu_event_spec spec = { .type = PERF_TYPE_HARDWARE,
						.config = sure_events[n] };
		struct upmu_hw_event sure;
		const char *problem;
		u64 code;
		int err = upmu_event_resolve(NULL, cpu, &spec, &code, &problem);

		if (err == -ENOMEM)
			return upmu_refuse_memory(extack);
		if (err ||
		    upmu_pmu_ops->encode(&layout->pmu, code, UPMU_FILTER_KERNEL, false, &sure))
			continue;
		for (unsigned int i = 0; i < layout->test.count; i++) {
			struct upmu_counter *counter = &layout->test.counter[i];

			/* A counter gets its own event if that is a sure one, and else the first. */
			if (!(sure.allowed & upmu_bit(counter->nr)) ||
			    (layout->tested & BIT(i) && code != layout->code[i]))
				continue;
			counter->select = sure.select;
			layout->tested |= BIT(i);
			if (counter->nr == layout->guard.nr)
				layout->test_guard = *counter;
		}
	}
	return 0;
}

static void verify_run_loop(struct upmu_hw *hw, void *data)
{
	struct verify_run *run = data;
	const struct upmu_hw_config *test = &run->layout->test;
	u64 before[UPMU_MAX_EVENTS] = {}, after[UPMU_MAX_EVENTS];

	upmu_pmu_ops->load(hw, test, before);
	upmu_pmu_ops->read(hw, test, before);
	memcpy(after, before, sizeof(after));
	for (unsigned int turn = 0; turn < LOOP_TURNS; turn++)
		OPTIMIZER_HIDE_VAR(turn);
	upmu_pmu_ops->unload(hw, test, after);
	upmu_for_each_counter(i, run->layout->tested) {
		if (after[i] - before[i] < ENOUGH)
			run->still |= BIT(i);
	}
}

int upmu_verify_counters(const struct upmu_hw_layout *layout, unsigned int cpu,
			 struct upmu_extack *extack)
{
	struct verify_run run = { .layout = layout };
	unsigned int first;

	upmu_cpu_borrow(cpu, verify_run_loop, &run);
	if (!run.still)
		return 0;
	first = __ffs(run.still);
	if (run.still == layout->tested)
		return upmu_refuse(
			extack, ENODEV,
			"the counter for %s does not move on CPU %u (index %#x); if this is a virtual machine, turn on its virtual PMU",
			layout->event[first].name, cpu,
			upmu_pmu_ops->index(layout->test.counter[first].nr));
	return upmu_refuse(
		extack, ENODEV,
		"the counter for %s does not move on CPU %u (index %#x) while %u are in use, as when a hypervisor has too few to give; name fewer events, and measure the rest in another run",
		layout->event[first].name, cpu, upmu_pmu_ops->index(layout->test.counter[first].nr),
		layout->test.count);
}
