/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. compat.mk defines the UPMU_HAVE_* macros. */
#ifndef UPMU_COMPAT_H
#define UPMU_COMPAT_H

#include <linux/irq_work.h>
#include <linux/jump_label.h>
#include <linux/sched.h>
#include <linux/syscore_ops.h>

#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "upmu supports 64-bit x86 and arm64 kernels only"
#endif
#ifndef CONFIG_PERF_EVENTS
#error "upmu needs a kernel built with CONFIG_PERF_EVENTS"
#endif
#if defined(CONFIG_ARM64) && !defined(CONFIG_ARM_PMU)
#error "upmu needs a kernel built with CONFIG_ARM_PMU"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "upmu needs a kernel built with CONFIG_TRACEPOINTS, which CONFIG_FTRACE's tracers select"
#endif
#ifndef CONFIG_NET
#error "upmu needs a kernel built with CONFIG_NET, for netlink"
#endif

/* The last parameters of tracepoint probes, which must match exactly under CFI. */
#ifdef UPMU_HAVE_SWITCH_STATE
#define UPMU_SWITCH_PROBE_TAIL , unsigned int prev_state
#else
#define UPMU_SWITCH_PROBE_TAIL
#endif

#ifdef UPMU_HAVE_EXIT_GROUP_DEAD
#define UPMU_EXIT_PROBE_TAIL , bool group_dead
#else
#define UPMU_EXIT_PROBE_TAIL
#endif

/* lockdep_assert_cpus_held() is not exported. Enabling a key that is on calls it, and no more. */
static inline void upmu_assert_cpus_locked(void)
{
#ifdef CONFIG_LOCKDEP
	static DEFINE_STATIC_KEY_TRUE(always_on);

	static_branch_enable_cpuslocked(&always_on);
#endif
}

/* Work that runs in the interrupt itself, under PREEMPT_RT too. */
static inline void upmu_init_hard_irq_work(struct irq_work *work, void (*func)(struct irq_work *))
{
#ifdef IRQ_WORK_INIT_HARD
	*work = IRQ_WORK_INIT_HARD(func);
#else
	init_irq_work(work, func);
	atomic_or(IRQ_WORK_HARD_IRQ, &work->flags);
#endif
}

#ifdef UPMU_HAVE_SYSCORE_DATA
#define UPMU_SYSCORE_PARAMETER void *data
#define UPMU_DEFINE_SYSCORE(name, on_suspend, on_resume)                        \
	static const struct syscore_ops name##_ops = { .suspend = (on_suspend), \
						       .resume = (on_resume) }; \
	static struct syscore name = { .ops = &name##_ops }
#define upmu_register_syscore register_syscore
#define upmu_unregister_syscore unregister_syscore
#else
#define UPMU_SYSCORE_PARAMETER void
#define UPMU_DEFINE_SYSCORE(name, on_suspend, on_resume) \
	static struct syscore_ops name = { .suspend = (on_suspend), .resume = (on_resume) }
#define upmu_register_syscore register_syscore_ops
#define upmu_unregister_syscore unregister_syscore_ops
#endif

/* Older PMUv3 drivers number the cycle counter 0 and event counter n as n + 1. */
#ifdef UPMU_HAVE_ARM_PLAIN_IDX
#define UPMU_PMUV3_IDX_OFFSET 0
#else
#define UPMU_PMUV3_IDX_OFFSET 1
#endif

static inline bool upmu_has_preempt_notifiers(const struct task_struct *task)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	return !hlist_empty(&task->preempt_notifiers);
#else
	return false;
#endif
}

#ifdef CONFIG_X86_64
#include <asm/processor.h>
#ifdef UPMU_HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif
#endif

#endif
