// SPDX-License-Identifier: GPL-2.0
#include <linux/hardirq.h>
#include <asm/msr-trace.h>
#include <asm/nmi.h>
#include <asm/trace/irq_vectors.h>

#include "../cpu.h"
#include "counters.h"
#include "msr.h"
#include "watch.h"

enum watch_kind {
	OTHER,
	COUNT,
	SELECT,
	EXTRA,
	CONTROL
};

/* Runs of registers: the nth belongs to counter first + n. */
struct watch_run {
	u32 msr;
	u8 length, stride, first, kind;
};

static const struct watch_run intel_runs[] = {
	{ INTEL_COUNT, INTEL_OLD_GENERAL, 1, 0, COUNT },
	{ INTEL_SELECT, INTEL_OLD_GENERAL, 1, 0, SELECT },
	{ INTEL_FIXED_COUNT, INTEL_OLD_FIXED, 1, X86_FIXED, COUNT },
	{ INTEL_FIXED_CONTROL, 1, 1, 0, CONTROL },
	{ INTEL_GLOBAL_CONTROL, 1, 1, 0, CONTROL },
	{ INTEL_FULL_COUNT, INTEL_OLD_GENERAL, 1, 0, COUNT },
	{ INTEL_V6_COUNT, X86_FIXED + INTEL_MAX_FIXED, 4, 0, COUNT },
	{ INTEL_V6_SELECT, INTEL_MAX_GENERAL, 4, 0, SELECT },
	{ INTEL_V6_EXTRA + INTEL_CFG_B, X86_FIXED + INTEL_MAX_FIXED, 4, 0, EXTRA },
	{ INTEL_V6_EXTRA + INTEL_CFG_C, X86_FIXED + INTEL_MAX_FIXED, 4, 0, EXTRA },
	{},
};

static const struct watch_run amd_runs[] = {
	{ AMD_GLOBAL_CONTROL, 1, 1, 0, CONTROL },
	{ AMD_SELECT, 4, 1, 0, SELECT },
	{ AMD_COUNT, 4, 1, 0, COUNT },
	{ AMD_CORE_SELECT, 16, 2, 0, SELECT },
	{ AMD_CORE_COUNT, 16, 2, 0, COUNT },
	{},
};

static bool watching_nmis;

static enum watch_kind watch_classify_msr(u32 msr, unsigned int *nr)
{
	for (const struct watch_run *run = x86_is_intel() ? intel_runs : amd_runs; run->msr;
	     run++) {
		u32 offset = msr - run->msr;

		if (offset < run->length * run->stride && !(offset & (run->stride - 1))) {
			*nr = run->first + offset / run->stride;
			return run->kind;
		}
	}
	return OTHER;
}

/* Reading back could never tell that a count was written. */
static void watch_count_written(struct upmu_cpu *cpuc, unsigned int nr, u64 value)
{
	const struct upmu_hw_config *config = cpuc->layout ? &cpuc->layout->config : NULL;

	if (!upmu_cpu_check_guard())
		return;
	if (nr == cpuc->hw.guard.nr) {
		/* perf rewrites it when it reschedules the guard, with what it last read. */
		if (cpuc->hw.guard.width)
			upmu_cpu_rebase();
	} else if (value || (config && config->direct & upmu_bit(nr))) {
		/*
		 * The first time that a reader's address space is loaded, perf zeroes the counters
		 * that the guard displaced it from. If that is a member's switch in, it has counted
		 * nothing yet.
		 */
		if (!value && config && cpuc->counts->task && cpuc->counts->task != current)
			upmu_pmu_ops->load(&cpuc->hw, config, cpuc->counts->value);
		else
			upmu_cpu_mark_dead(UPMU_CAUSE_REGISTERS);
	}
}

static void watch_held_write(struct upmu_cpu *cpuc, enum watch_kind kind, unsigned int nr,
			     u64 value)
{
	bool guards = nr == cpuc->hw.guard.nr;

	/* perf writes some controls to and fro, so they are judged once it has finished. */
	upmu_x86_suspect();
	if (kind == SELECT && guards && value & X86_SELECT_ENABLE)
		upmu_x86_silence_guard(&cpuc->hw);
	if (in_nmi()) {
		/* Here only perf writes a count: the guard's at its overflow, or all if stuck. */
		if (kind == COUNT)
			upmu_cpu_rebase_soon();
	} else if (kind == COUNT) {
		watch_count_written(cpuc, nr, value);
	} else if (kind == EXTRA && value && !guards && upmu_cpu_check_guard()) {
		upmu_cpu_mark_dead(UPMU_CAUSE_REGISTERS);
	}
}

static void watch_write_probe(void *data, unsigned int msr, u64 value, int failed)
{
	struct upmu_cpu *cpuc;
	unsigned long flags;
	unsigned int nr;
	enum watch_kind kind = watch_classify_msr(msr, &nr);

	if (kind == OTHER || failed)
		return;
	local_irq_save(flags);
	cpuc = upmu_this_cpu();
	if (kind == EXTRA)
		upmu_x86_extra_written(nr, msr - x86_extra_msr(nr, INTEL_CFG_B), value);
	if (cpuc->state == UPMU_STATE_HELD && !cpuc->asleep)
		watch_held_write(cpuc, kind, nr, value);
	local_irq_restore(flags);
}

/* A CPU that is left alone has no switch or IPI between a counter's wrap and the next NMI. */
static int watch_before_nmi(unsigned int type, struct pt_regs *regs)
{
	const struct upmu_cpu *cpuc = upmu_cpu(smp_processor_id());

	if (cpuc->state == UPMU_STATE_HELD || cpuc->state == UPMU_STATE_DEAD)
		upmu_x86_forget_overflows(&cpuc->hw);
	return NMI_DONE;
}

/* Intel's driver ignores such overflows. Registering fails only for a handler that is there. */
void upmu_x86_watch_nmis(void)
{
	if (!watching_nmis && !x86_is_intel())
		watching_nmis = !register_nmi_handler(NMI_LOCAL, watch_before_nmi, NMI_FLAG_FIRST,
						      KBUILD_MODNAME);
}

void upmu_x86_unwatch_nmis(void)
{
	if (watching_nmis)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

/*
 * An IPI is how the msr driver, other modules and sysfs rdpmc reach a CPU. Looking now costs no
 * extra interrupt, and comes before the interrupted reader's next read.
 */
static __maybe_unused void watch_after_ipi(void *data, int vector)
{
	upmu_cpu_audit(false);
	upmu_cpu_refresh();
}

/* So that a count that the IPI lowers shows, however little. */
static __maybe_unused void watch_before_ipi(void *data, int vector)
{
	upmu_cpu_refresh();
}

struct upmu_probe upmu_x86_write_probes[] = { UPMU_PROBE(write_msr, watch_write_probe), {} };

struct upmu_probe upmu_x86_ipi_probes[] = {
#ifdef CONFIG_SMP
	UPMU_OPTIONAL_PROBE(call_function_entry, watch_before_ipi),
	UPMU_OPTIONAL_PROBE(call_function_single_entry, watch_before_ipi),
	UPMU_OPTIONAL_PROBE(call_function_exit, watch_after_ipi),
	UPMU_OPTIONAL_PROBE(call_function_single_exit, watch_after_ipi),
#endif
	{},
};
