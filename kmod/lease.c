// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "lease.h"

LIST_HEAD(upmu_leases);
static unsigned int nr_leases;
static u32 last_id;

/* Where other leases hold the CPUs, no CPU's state changes when one starts or ends. */
static void lease_notify(const struct upmu_lease *lease)
{
	const struct upmu_hw_layout *layout;

	layout = list_first_entry(&lease->tasks.ctx.layouts, typeof(*layout), node);
	upmu_cpu_notify(cpumask_first(&layout->cpus));
}

static void lease_reap_empty(void)
{
	struct upmu_lease *lease, *next;

	lockdep_assert_held(&upmu_mutex);
	list_for_each_entry_safe(lease, next, &upmu_leases, node) {
		if (!upmu_tasks_gone(&lease->tasks))
			continue;
		list_del(&lease->node);
		nr_leases--;
		upmu_tasks_revoke_stale();
		upmu_release(&lease->tasks.ctx, 0);
		lease_notify(lease);
		upmu_context_destroy(&lease->tasks.ctx);
		put_pid(lease->tasks.holder);
		kfree(lease);
		/* Unloading waits for the workqueue, so this may be the last reference. */
		module_put(THIS_MODULE);
	}
}

static void lease_reap_work(struct work_struct *work)
{
	mutex_lock(&upmu_mutex);
	lease_reap_empty();
	mutex_unlock(&upmu_mutex);
}

static DECLARE_WORK(reap_work, lease_reap_work);

void upmu_leases_settle(void)
{
	flush_work(&reap_work);
}

static int lease_admit_caller(struct upmu_extack *extack)
{
	const struct upmu_lease *old;

	if (upmu_mode == UPMU_MODE_MACHINE)
		return upmu_refuse(
			extack, EBUSY,
			"machine-wide counting is on, which rules out leases; run 'upmu disable' first");
	list_for_each_entry(old, &upmu_leases, node) {
		if (upmu_page_has_reader(old->tasks.ctx.page, task_tgid(current)))
			return upmu_refuse(
				extack, EBUSY,
				"this process is reading lease %u; close its handles before it takes another",
				old->id);
	}
	if (nr_leases == UPMU_MAX_LEASES)
		return upmu_refuse(extack, EMFILE,
				   "there are %d leases, which is the limit; end one first",
				   UPMU_MAX_LEASES);
	return upmu_tasks_reserve(extack);
}

int upmu_lease_create(const struct upmu_genl_request *request, struct upmu_reader *reader,
		      struct upmu_extack *extack)
{
	struct upmu_lease *lease;
	int err;

	lockdep_assert_held(&upmu_mutex);
	if (!try_module_get(THIS_MODULE))
		return upmu_refuse(extack, ENODEV,
				   "the upmu module is being unloaded; load it again");
	err = lease_admit_caller(extack);
	if (err)
		goto put_module;
	if (request->dry_run) {
		err = upmu_reserve(NULL, request, &upmu_tasks_mode, extack);
		goto unreserve;
	}
	lease = kzalloc(sizeof(*lease), GFP_KERNEL);
	if (!lease) {
		err = upmu_refuse_memory(extack);
		goto unreserve;
	}
	lease->id = upmu_next_id(&last_id);
	err = upmu_context_init(&lease->tasks.ctx, lease->id, extack);
	if (err)
		goto free_lease;
	err = upmu_reserve(&lease->tasks.ctx, request, &upmu_tasks_mode, extack);
	if (err)
		goto destroy_context;

	lease->tasks.on_empty = &reap_work;
	lease->tasks.holder = get_pid(task_tgid(current));
	lease->tasks.bound = reader;
	list_add_tail(&lease->node, &upmu_leases);
	nr_leases++;
	if (reader)
		upmu_page_attach(lease->tasks.ctx.page, reader);
	upmu_tasks_join(&lease->tasks);
	lease_notify(lease);
	/* The caller may have been the last thread of another. */
	lease_reap_empty();
	return 0;

destroy_context:
	upmu_context_destroy(&lease->tasks.ctx);
free_lease:
	kfree(lease);
unreserve:
	upmu_tasks_unreserve();
put_module:
	module_put(THIS_MODULE);
	return err;
}

void upmu_lease_reader_closed(const struct upmu_reader *reader)
{
	struct upmu_lease *lease;

	list_for_each_entry(lease, &upmu_leases, node) {
		if (lease->tasks.ctx.page == reader->page && READ_ONCE(lease->tasks.bound) &&
		    !upmu_page_has_reader(reader->page, lease->tasks.holder))
			upmu_tasks_evict_holder(&lease->tasks);
	}
	lease_reap_empty();
}
