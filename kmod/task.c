// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/moduleparam.h>
#include <linux/rculist_nulls.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/vmalloc.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>

#include "arch.h"
#include "task.h"
#include "tracepoint.h"

#define BUCKET_BITS 13
/* Many times what the fork of a large process takes. */
#define FORK_WAIT (2 * HZ)

struct upmu_task {
	struct hlist_nulls_node hash;
	struct upmu_counts counts;
	struct upmu_task_set *set;
	struct upmu_task *next_free;
};

/*
 * Probes cannot sleep, so members come from a pool. The switch probe searches without a lock: a
 * member may be reused under it, but stays a member, and the end marker shows a change of chain.
 */
static struct {
	struct hlist_nulls_head bucket[1 << BUCKET_BITS];
	struct upmu_task member[];
} * pool;

/* Guards the rest, the chains, and each lease's threads, refused and bound. */
static DEFINE_RAW_SPINLOCK(pool_lock);
static struct upmu_task *free_list;
static unsigned int touched, used, reserved;
static struct upmu_fault last_fault;

unsigned int upmu_max_threads = 8192;
module_param_named(max_threads, upmu_max_threads, uint, 0444);
MODULE_PARM_DESC(max_threads, "Threads that all leases together may have (default 8192)");

static struct upmu_task *task_find(const struct task_struct *task)
{
	unsigned long bucket = hash_ptr(task, BUCKET_BITS);
	struct hlist_nulls_node *node;
	struct upmu_task *member;

	lockdep_assert_irqs_disabled();
	do {
		hlist_nulls_for_each_entry_rcu(member, node, &pool->bucket[bucket], hash) {
			if (READ_ONCE(member->counts.task) == task)
				return member;
		}
	} while (get_nulls_value(node) != bucket);
	return NULL;
}

static void task_run_counts(const struct task_struct *task)
{
	struct upmu_task *member = task_find(task);

	upmu_cpu_run(member ? &member->counts : NULL);
}

static void task_run_current(void *unused)
{
	task_run_counts(current);
}

static bool task_add(struct task_struct *task, struct upmu_task_set *set)
{
	struct upmu_task *member = free_list;

	lockdep_assert_held(&pool_lock);
	if (used + reserved >= upmu_max_threads) {
		set->refused++;
		return false;
	}
	if (member) {
		free_list = member->next_free;
	} else {
		member = &pool->member[touched];
		member->counts.task = NULL;
		smp_store_release(&touched, touched + 1);
	}
	used++;
	set->threads++;
	member->set = set;
	member->counts = (struct upmu_counts){ .ctx = &set->ctx, .task = task };
	hlist_nulls_add_head_rcu(&member->hash, &pool->bucket[hash_ptr(task, BUCKET_BITS)]);
	return true;
}

static void task_unhash(struct upmu_task *member)
{
	lockdep_assert_held(&pool_lock);
	hlist_nulls_del_rcu(&member->hash);
	WRITE_ONCE(member->counts.task, NULL);
}

/* No CPU may still run the member. */
static void task_recycle(struct upmu_task *member)
{
	lockdep_assert_held(&pool_lock);
	member->next_free = free_list;
	free_list = member;
	used--;
	member->set->threads--;
}

static void task_leave_set(void)
{
	struct work_struct *on_empty = NULL;
	struct upmu_task *member;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool_lock, flags);
	member = task_find(current);
	upmu_cpu_run(NULL);
	if (member) {
		task_unhash(member);
		task_recycle(member);
		/* An empty set may be freed as soon as the lock is dropped. */
		if (!member->set->threads)
			on_empty = member->set->on_empty;
	}
	raw_spin_unlock_irqrestore(&pool_lock, flags);
	if (on_empty)
		queue_work(upmu_workqueue, on_empty);
}

static void task_switch_probe(void *data, bool preempt, struct task_struct *prev,
			      struct task_struct *next UPMU_SWITCH_PROBE_TAIL)
{
	task_run_counts(next);
}

static void task_fork_probe(void *data, struct task_struct *parent, struct task_struct *child)
{
	bool joined, refused = false;
	struct upmu_task *member;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool_lock, flags);
	member = task_find(parent);
	joined = task_find(child);
	if (member && !joined) {
		joined = task_add(child, member->set);
		refused = !joined;
	}
	/* A new address space is a copy, made at a time when the parent may have been otherwise. */
	if (child->mm && child->mm != parent->mm)
		upmu_arch_allow(child->mm, joined);
	raw_spin_unlock_irqrestore(&pool_lock, flags);
	if (refused)
		pr_warn_ratelimited(
			"pid %d is left out of its lease, since leases have %u threads; load upmu with a larger max_threads\n",
			child->pid, upmu_max_threads);
}

static void task_exec_probe(void *data, struct task_struct *task, pid_t old_pid,
			    struct linux_binprm *bprm)
{
	struct upmu_task *member;
	unsigned long flags;

	if (bprm->secureexec) {
		task_leave_set();
		return;
	}
	preempt_disable();
	raw_spin_lock_irqsave(&pool_lock, flags);
	member = task_find(task);
	if (member) {
		if (member->set->holder == task_tgid(task))
			member->set->bound = false;
		/* Applying access may make perf zero the counters. Until then it looks lost. */
		upmu_cpu_run(NULL);
		upmu_arch_allow(task->mm, true);
	}
	raw_spin_unlock_irqrestore(&pool_lock, flags);
	if (member) {
		/* A CPU on which the exec slept may still have the address space loaded. */
		upmu_arch_apply_access(mm_cpumask(task->mm));
		local_irq_save(flags);
		task_run_counts(task);
		local_irq_restore(flags);
	}
	preempt_enable();
}

static void task_exit_probe(void *data, struct task_struct *task UPMU_EXIT_PROBE_TAIL)
{
	task_leave_set();
}

/* Only here can it be seen what a thread dies of: its parent gets no more than the signal. */
static void task_signal_probe(void *data, int signal, struct kernel_siginfo *info,
			      struct k_sigaction *action)
{
	struct upmu_task *member;
	unsigned long flags;
	u32 index;

	if ((signal != SIGSEGV && signal != SIGILL) || !SI_FROMKERNEL(info) ||
	    action->sa.sa_handler != SIG_DFL || !upmu_arch_decode_fault(current_pt_regs(), &index))
		return;
	raw_spin_lock_irqsave(&pool_lock, flags);
	member = task_find(current);
	if (member)
		last_fault = (struct upmu_fault){ member->set->ctx.page->user->lease, index };
	raw_spin_unlock_irqrestore(&pool_lock, flags);
}

struct upmu_fault upmu_tasks_last_fault(void)
{
	struct upmu_fault fault;

	raw_spin_lock_irq(&pool_lock);
	fault = last_fault;
	raw_spin_unlock_irq(&pool_lock);
	return fault;
}

static struct upmu_probe probes[] = {
	UPMU_PROBE(sched_switch, task_switch_probe),
	UPMU_PROBE(sched_process_fork, task_fork_probe),
	UPMU_PROBE(sched_process_exec, task_exec_probe),
	UPMU_PROBE(sched_process_exit, task_exit_probe),
	UPMU_OPTIONAL_PROBE(signal_deliver, task_signal_probe),
	{},
};

static bool task_process_is_forking(struct task_struct *process)
{
	struct task_struct *task;
	bool forking = false;

	rcu_read_lock();
	for_each_thread(process, task) {
		task_lock(task);
		if (task->mm && upmu_arch_is_forking(task))
			forking = true;
		task_unlock(task);
	}
	rcu_read_unlock();
	return forking;
}

/*
 * A fork that has already copied the process's access is put right only by the fork probe, which
 * upmu_mutex keeps attached meanwhile. The wait has a limit, since user space can stall a fork.
 */
static void task_wait_for_forks(struct task_struct *process)
{
	unsigned long limit = jiffies + FORK_WAIT;

	lockdep_assert_held(&upmu_mutex);
	while (task_process_is_forking(process) && time_before(jiffies, limit))
		msleep(1);
}

static bool task_mm_has_member(const struct mm_struct *mm)
{
	lockdep_assert_held(&pool_lock);
	for (unsigned int i = 0; i < touched; i++) {
		const struct task_struct *task = pool->member[i].counts.task;

		if (task && READ_ONCE(task->mm) == mm)
			return true;
	}
	return false;
}

/* Closes a thread's access if no member shares its address space. Returns whether it did. */
static bool task_revoke_mm(struct task_struct *task)
{
	bool stale;

	lockdep_assert_held(&task->alloc_lock);
	if (!upmu_arch_is_allowed(task->mm))
		return false;
	/* One step, or a child whose fork probe came in between would lose what it gave. */
	raw_spin_lock_irq(&pool_lock);
	stale = !task_find(task) && !task_mm_has_member(task->mm);
	if (stale)
		upmu_arch_allow(task->mm, false);
	raw_spin_unlock_irq(&pool_lock);
	if (stale)
		upmu_arch_apply_access(mm_cpumask(task->mm));
	return stale;
}

/* The same, through any thread of the process that still has its address space. */
static bool task_revoke_process(struct task_struct *process)
{
	struct task_struct *task;

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "upmu walks threads without RCU");
	for_each_thread(process, task) {
		bool live, stale;

		task_lock(task);
		live = task->mm && !(task->flags & (PF_KTHREAD | PF_EXITING));
		stale = live && task_revoke_mm(task);
		task_unlock(task);
		if (live)
			return stale;
	}
	return false;
}

void upmu_tasks_revoke_stale(void)
{
	struct task_struct *process;

again:
	rcu_read_lock();
	for_each_process(process) {
		if (!task_revoke_process(process))
			continue;
		get_task_struct(process);
		rcu_read_unlock();
		task_wait_for_forks(process);
		put_task_struct(process);
		goto again;
	}
	rcu_read_unlock();
}

/*
 * After a change of a process's membership, makes the CPUs that run it follow. A thread that
 * starts on another CPU meanwhile sees the change in its switch.
 */
static void task_update_cpus(struct task_struct *process)
{
	static struct cpumask cpus; /* under upmu_mutex; too large for the stack */
	struct task_struct *task;

	lockdep_assert_held(&upmu_mutex);
	cpumask_clear(&cpus);
	/* Pairs with the scheduler's, between moving a thread and the switch to it. */
	smp_mb();
	rcu_read_lock();
	for_each_thread(process, task)
		cpumask_set_cpu(task_cpu(task), &cpus);
	rcu_read_unlock();
	on_each_cpu_mask(&cpus, task_run_current, NULL, true);
}

/*
 * Unhashes a process's threads, in one lease or (NULL) in any, and waits for the CPUs to let go of
 * them.
 */
static void task_remove_process(struct task_struct *process, const struct upmu_task_set *set)
{
	struct upmu_task *member, *removed = NULL;
	struct task_struct *task;

	rcu_read_lock();
	raw_spin_lock_irq(&pool_lock);
	for_each_thread(process, task) {
		member = task_find(task);
		if (!member || (set && member->set != set))
			continue;
		task_unhash(member);
		member->next_free = removed;
		removed = member;
	}
	raw_spin_unlock_irq(&pool_lock);
	rcu_read_unlock();
	if (!removed)
		return;

	task_update_cpus(process);
	raw_spin_lock_irq(&pool_lock);
	while (removed) {
		member = removed;
		removed = member->next_free;
		task_recycle(member);
		/* A process that leaves every lease is about to join one, and needs these again. */
		if (!set)
			reserved++;
	}
	raw_spin_unlock_irq(&pool_lock);
}

void upmu_tasks_join(struct upmu_task_set *set)
{
	struct task_struct *task;

	task_remove_process(current, NULL);
	upmu_arch_allow(current->mm, true);
	upmu_arch_apply_access(mm_cpumask(current->mm));
	/* A thread that this misses is still being cloned, and its fork probe will add it. */
	rcu_read_lock();
	raw_spin_lock_irq(&pool_lock);
	reserved = 0;
	task_add(current, set);
	for_each_thread(current, task) {
		if (task != current && !(task->flags & PF_EXITING))
			task_add(task, set);
	}
	raw_spin_unlock_irq(&pool_lock);
	rcu_read_unlock();
	task_update_cpus(current);
}

void upmu_tasks_evict_holder(struct upmu_task_set *set)
{
	struct task_struct *leader = get_pid_task(set->holder, PIDTYPE_TGID);
	bool revoked;

	if (!leader)
		return;
	task_remove_process(leader, set);
	rcu_read_lock();
	revoked = task_revoke_process(leader);
	rcu_read_unlock();
	if (revoked)
		task_wait_for_forks(leader);
	put_task_struct(leader);
}

struct upmu_task_set *upmu_tasks_current(void)
{
	struct upmu_task_set *set;
	struct upmu_task *member;

	lockdep_assert_held(&upmu_mutex);
	if (upmu_mode != UPMU_MODE_LEASES)
		return NULL;
	raw_spin_lock_irq(&pool_lock);
	member = task_find(current);
	set = member ? member->set : NULL;
	raw_spin_unlock_irq(&pool_lock);
	return set;
}

pid_t upmu_tasks_pid(const struct upmu_task_set *set)
{
	struct pid *process = set->holder;
	pid_t number;

	lockdep_assert_held(&upmu_mutex);
	/* A task is freed a grace period after it has left. */
	rcu_read_lock();
	for (unsigned int i = 0; i < smp_load_acquire(&touched); i++) {
		struct task_struct *task = READ_ONCE(pool->member[i].counts.task);

		if (!task || READ_ONCE(pool->member[i].set) != set)
			continue;
		process = task_tgid(task);
		if (process == set->holder)
			break;
	}
	number = pid_vnr(process);
	rcu_read_unlock();
	return number;
}

int upmu_tasks_reserve(struct upmu_extack *extack)
{
	unsigned int threads = upmu_tasks_current() ? 0 : get_nr_threads(current);
	bool room;

	raw_spin_lock_irq(&pool_lock);
	room = used + threads <= upmu_max_threads;
	reserved = room ? threads : 0;
	raw_spin_unlock_irq(&pool_lock);
	if (room)
		return 0;
	return upmu_refuse(
		extack, EMFILE,
		"leases would have more than %u threads; end some, or load upmu with a larger max_threads",
		upmu_max_threads);
}

void upmu_tasks_unreserve(void)
{
	raw_spin_lock_irq(&pool_lock);
	reserved = 0;
	raw_spin_unlock_irq(&pool_lock);
}

bool upmu_tasks_gone(const struct upmu_task_set *set)
{
	bool gone;

	raw_spin_lock_irq(&pool_lock);
	gone = !set->threads;
	raw_spin_unlock_irq(&pool_lock);
	return gone;
}

static int task_open_mode(struct upmu_extack *extack)
{
	int err;

	pool = __vmalloc(struct_size(pool, member, upmu_max_threads), GFP_KERNEL | __GFP_NOWARN);
	if (!pool)
		return upmu_refuse_memory(extack);
	for (unsigned long i = 0; i < ARRAY_SIZE(pool->bucket); i++)
		INIT_HLIST_NULLS_HEAD(&pool->bucket[i], i);
	free_list = NULL;
	touched = 0;
	err = upmu_probes_attach(probes, extack);
	if (err)
		vfree(pool);
	return err;
}

static void task_close_mode(void)
{
	/* A request that failed has had access for a moment, in upmu_arch_grant(). */
	task_wait_for_forks(current);
	upmu_probes_detach(probes);
	vfree(pool);
}

const struct upmu_mode_ops upmu_tasks_mode = { UPMU_MODE_LEASES, task_open_mode, task_close_mode };
