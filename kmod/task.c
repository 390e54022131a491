// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/hash.h>
#include <linux/moduleparam.h>
#include <linux/rculist_nulls.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/vmalloc.h>

#include "arch.h"
#include "compat.h"
#include "reserve.h"
#include "task.h"
#include "tracepoint.h"

#define BUCKET_BITS 13

struct member {
	struct hlist_nulls_node hash;
	struct upmu_counts counts;
	struct upmu_lease *lease;
	struct member *next_free;
};

/*
 * Probes cannot sleep, so members come from a pool. The switch probe searches without a guard: a
 * member may be reused under it, but stays a member, and the end marker shows a change of chain.
 */
static struct {
	struct hlist_nulls_head bucket[1 << BUCKET_BITS];
	struct member member[];
} * pool;

/* Guards the rest, the chains, and each lease's threads, refused and bound. */
static DEFINE_RAW_SPINLOCK(lock);
static struct member *free_list;
static unsigned int touched, used, reserved;

unsigned int upmu_max_threads = 8192;
module_param_named(max_threads, upmu_max_threads, uint, 0444);
MODULE_PARM_DESC(max_threads, "Threads that all leases together may have (default 8192)");

/* Interrupts must be off. */
static struct member *find(const struct task_struct *task)
{
	unsigned long bucket = hash_ptr(task, BUCKET_BITS);
	struct hlist_nulls_node *node;
	struct member *member;

	do {
		hlist_nulls_for_each_entry_rcu(member, node, &pool->bucket[bucket], hash) {
			if (READ_ONCE(member->counts.task) == task)
				return member;
		}
	} while (get_nulls_value(node) != bucket);
	return NULL;
}

static void run(const struct task_struct *task)
{
	struct member *member = find(task);

	upmu_cpu_run(member ? &member->counts : NULL);
}

static void run_current(void *unused)
{
	run(current);
}

static bool add(struct task_struct *task, struct upmu_lease *lease)
{
	struct member *member = free_list;

	if (used + reserved >= upmu_max_threads) {
		lease->refused++;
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
	lease->threads++;
	member->lease = lease;
	member->counts = (struct upmu_counts){ .ctx = &lease->ctx, .task = task };
	hlist_nulls_add_head_rcu(&member->hash, &pool->bucket[hash_ptr(task, BUCKET_BITS)]);
	return true;
}

static void unhash(struct member *member)
{
	hlist_nulls_del_rcu(&member->hash);
	WRITE_ONCE(member->counts.task, NULL);
}

/* No CPU may still run the member. Returns whether it was its lease's last. */
static bool recycle(struct member *member)
{
	member->next_free = free_list;
	free_list = member;
	used--;
	return !--member->lease->threads;
}

static void leave_lease(void)
{
	struct member *member;
	unsigned long flags;
	bool last = false;

	raw_spin_lock_irqsave(&lock, flags);
	member = find(current);
	if (member)
		unhash(member);
	upmu_cpu_run(NULL);
	if (member)
		last = recycle(member);
	raw_spin_unlock_irqrestore(&lock, flags);
	if (last)
		upmu_leases_reap_soon();
}

static void switch_probe(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next UPMU_SWITCH_PROBE_TAIL)
{
	run(next);
}

static void fork_probe(void *data, struct task_struct *parent, struct task_struct *child)
{
	bool joined, refused = false;
	struct member *member;
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	member = find(parent);
	joined = find(child);
	if (member && !joined) {
		joined = add(child, member->lease);
		refused = !joined;
	}
	/* A new address space is a copy, made at a time when the parent may have been otherwise. */
	if (child->mm && child->mm != parent->mm)
		upmu_arch_allow(child->mm, joined);
	raw_spin_unlock_irqrestore(&lock, flags);
	if (refused)
		pr_warn_ratelimited(
			"pid %d is left out of its lease, since leases have %u threads; load upmu with a larger max_threads\n",
			child->pid, upmu_max_threads);
}

static void exec_probe(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	struct member *member;
	unsigned long flags;

	if (bprm->secureexec) {
		leave_lease();
		return;
	}
	preempt_disable();
	raw_spin_lock_irqsave(&lock, flags);
	member = find(task);
	if (member) {
		if (member->lease->holder == task_tgid(task))
			member->lease->bound = false;
		/* Applying access may make perf zero the counters. Until then it looks lost. */
		upmu_cpu_run(NULL);
		upmu_arch_allow(task->mm, true);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	if (member) {
		/* A CPU on which the exec slept may still have the address space loaded. */
		upmu_arch_apply_access(mm_cpumask(task->mm));
		local_irq_save(flags);
		run(task);
		local_irq_restore(flags);
	}
	preempt_enable();
}

static void exit_probe(void *data, struct task_struct *task UPMU_EXIT_PROBE_TAIL)
{
	leave_lease();
}

static struct upmu_probe probes[] = {
	{ "sched_switch", switch_probe },
	{ "sched_process_fork", fork_probe },
	{ "sched_process_exec", exec_probe },
	{ "sched_process_exit", exit_probe },
	{},
};

static void set_allowed(struct task_struct *process, bool allow)
{
	struct mm_struct *mm = NULL;
	struct task_struct *task;

	/* A thread that has exited, the leader too, has no address space. */
	rcu_read_lock();
	for_each_thread(process, task)
		mm = mm ?: get_task_mm(task);
	rcu_read_unlock();
	if (!mm)
		return;
	upmu_arch_allow(mm, allow);
	upmu_arch_apply_access(mm_cpumask(mm));
	mmput(mm);
}

/*
 * After a change of a process's membership, makes the CPUs that run it follow. A thread that
 * starts on another CPU meanwhile sees the change in its switch.
 */
static void update_cores(struct task_struct *process)
{
	static struct cpumask cpus; /* under upmu_mutex; too large for the stack */
	struct task_struct *task;

	cpumask_clear(&cpus);
	/* Pairs with the scheduler's, between moving a thread and the switch to it. */
	smp_mb();
	rcu_read_lock();
	for_each_thread(process, task)
		cpumask_set_cpu(task_cpu(task), &cpus);
	rcu_read_unlock();
	on_each_cpu_mask(&cpus, run_current, NULL, true);
}

/*
 * Unhashes a process's threads, in one lease or (NULL) in any, and waits for the CPUs to let go of
 * them. Returns whether there were any.
 */
static bool remove_process(struct task_struct *process, const struct upmu_lease *lease)
{
	struct member *member, *removed = NULL;
	struct task_struct *task;

	rcu_read_lock();
	raw_spin_lock_irq(&lock);
	for_each_thread(process, task) {
		member = find(task);
		if (!member || (lease && member->lease != lease))
			continue;
		unhash(member);
		member->next_free = removed;
		removed = member;
	}
	raw_spin_unlock_irq(&lock);
	rcu_read_unlock();
	if (!removed)
		return false;

	update_cores(process);
	raw_spin_lock_irq(&lock);
	while (removed) {
		member = removed;
		removed = member->next_free;
		recycle(member);
		/* A process that leaves every lease is about to join one, and needs these again. */
		reserved += !lease;
	}
	raw_spin_unlock_irq(&lock);
	return true;
}

void upmu_tasks_join(struct upmu_lease *lease)
{
	struct task_struct *task;

	remove_process(current, NULL);
	set_allowed(current, true);
	/* A thread that this misses is still being cloned, and its fork probe will add it. */
	rcu_read_lock();
	raw_spin_lock_irq(&lock);
	reserved = 0;
	add(current, lease);
	for_each_thread(current, task) {
		if (task != current && !(task->flags & PF_EXITING))
			add(task, lease);
	}
	raw_spin_unlock_irq(&lock);
	rcu_read_unlock();
	update_cores(current);
}

void upmu_tasks_evict(struct upmu_lease *lease, struct pid *process)
{
	struct task_struct *leader = get_pid_task(process, PIDTYPE_TGID);

	if (!leader)
		return;
	if (remove_process(leader, lease))
		set_allowed(leader, false);
	put_task_struct(leader);
}

struct upmu_lease *upmu_member_lease(void)
{
	struct upmu_lease *lease;
	struct member *member;

	if (upmu_mode != UPMU_MODE_LEASES)
		return NULL;
	raw_spin_lock_irq(&lock);
	member = find(current);
	lease = member ? member->lease : NULL;
	raw_spin_unlock_irq(&lock);
	return lease;
}

pid_t upmu_tasks_pid(const struct upmu_lease *lease)
{
	struct pid *process = lease->holder;
	pid_t number;

	/* A task is freed a grace period after it has left. */
	rcu_read_lock();
	for (unsigned int i = 0; i < smp_load_acquire(&touched); i++) {
		struct task_struct *task = READ_ONCE(pool->member[i].counts.task);

		if (!task || READ_ONCE(pool->member[i].lease) != lease)
			continue;
		process = task_tgid(task);
		if (process == lease->holder)
			break;
	}
	number = pid_vnr(process);
	rcu_read_unlock();
	return number;
}

bool upmu_tasks_reserve(void)
{
	unsigned int threads = upmu_member_lease() ? 0 : get_nr_threads(current);
	bool room;

	raw_spin_lock_irq(&lock);
	room = used + threads <= upmu_max_threads;
	reserved = room ? threads : 0;
	raw_spin_unlock_irq(&lock);
	return room;
}

void upmu_tasks_unreserve(void)
{
	raw_spin_lock_irq(&lock);
	reserved = 0;
	raw_spin_unlock_irq(&lock);
}

bool upmu_tasks_gone(const struct upmu_lease *lease)
{
	bool gone;

	raw_spin_lock_irq(&lock);
	gone = !lease->threads;
	raw_spin_unlock_irq(&lock);
	return gone;
}

int upmu_tasks_open(struct upmu_extack *extack)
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

void upmu_tasks_close(void)
{
	upmu_probes_detach(probes);
	vfree(pool);
}
