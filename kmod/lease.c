// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "announce.h"
#include "reserve.h"
#include "task.h"

LIST_HEAD(upmu_leases);
static unsigned int nr_leases;
static u32 last_id;

static void destroy(struct upmu_lease *lease)
{
	upmu_context_destroy(&lease->ctx);
	put_pid(lease->holder);
	kfree(lease);
}

/* Where other leases hold the CPUs, no CPU's state changes when one starts or ends. */
static void announce(const struct upmu_lease *lease)
{
	const struct upmu_hw_layout *layout =
		list_first_entry(&lease->ctx.layouts, struct upmu_hw_layout, node);

	upmu_notify(cpumask_first(&layout->cpus));
}

static void reap(void)
{
	struct upmu_lease *lease, *next;

	list_for_each_entry_safe(lease, next, &upmu_leases, node) {
		if (!upmu_tasks_gone(lease))
			continue;
		list_del(&lease->node);
		nr_leases--;
		upmu_release(&lease->ctx, 0);
		announce(lease);
		destroy(lease);
		/* Unloading waits for the workqueue, so this may be the last reference. */
		module_put(THIS_MODULE);
	}
}

static void reap_locked(struct work_struct *work)
{
	mutex_lock(&upmu_mutex);
	reap();
	mutex_unlock(&upmu_mutex);
}

static DECLARE_WORK(reap_work, reap_locked);

void upmu_leases_reap_soon(void)
{
	queue_work(upmu_workqueue, &reap_work);
}

void upmu_leases_settle(void)
{
	flush_work(&reap_work);
}

static int admit_caller(struct upmu_extack *extack)
{
	const struct upmu_lease *old;

	if (upmu_mode == UPMU_MODE_MACHINE)
		return upmu_refuse(
			extack, EBUSY,
			"machine-wide counting is on, which rules out leases; run 'upmu disable' first");
	list_for_each_entry(old, &upmu_leases, node) {
		if (upmu_page_has_reader(old->ctx.page, task_tgid(current)))
			return upmu_refuse(
				extack, EBUSY,
				"this process is reading lease %u; close its handles before it takes another",
				old->id);
	}
	if (nr_leases == UPMU_MAX_LEASES)
		return upmu_refuse(extack, EMFILE,
				   "there are %d leases, which is the limit; end one first",
				   UPMU_MAX_LEASES);
	if (!upmu_tasks_reserve())
		return upmu_refuse(
			extack, EMFILE,
			"leases would have more than %u threads; end some, or load upmu with a larger max_threads",
			upmu_max_threads);
	return 0;
}

static int claim_cores(struct upmu_lease *lease, const struct upmu_genl_request *request,
		       struct upmu_extack *extack)
{
	LIST_HEAD(layouts);
	int err;

	if (!try_module_get(THIS_MODULE))
		return upmu_refuse(extack, ENODEV,
				   "the upmu module is being unloaded; load it again");
	err = upmu_layouts_build(&layouts, request, UPMU_MODE_LEASES, extack);
	if (!err)
		err = upmu_reserve(&lease->ctx, &layouts, UPMU_MODE_LEASES, request->stop_watchdog,
				   extack);
	upmu_layouts_free(&layouts);
	if (err)
		module_put(THIS_MODULE);
	return err;
}

static int create(const struct upmu_genl_request *request, struct upmu_reader *reader,
		  struct upmu_extack *extack)
{
	struct upmu_lease *lease = kzalloc(sizeof(*lease), GFP_KERNEL);
	int err;

	if (!lease)
		return upmu_refuse_memory(extack);
	lease->id = ++last_id ?: ++last_id;
	err = upmu_context_init(&lease->ctx, lease->id, extack);
	if (err) {
		kfree(lease);
		return err;
	}
	err = claim_cores(lease, request, extack);
	if (err) {
		destroy(lease);
		return err;
	}
	lease->holder = get_pid(task_tgid(current));
	lease->bound = reader;
	list_add_tail(&lease->node, &upmu_leases);
	nr_leases++;
	if (reader)
		upmu_page_attach(lease->ctx.page, reader);
	upmu_tasks_join(lease);
	announce(lease);
	/* The caller may have been the last member of another. */
	reap();
	return 0;
}

int upmu_lease_create(const struct upmu_genl_request *request, struct upmu_reader *reader,
		      struct upmu_extack *extack)
{
	int err = admit_caller(extack) ?: create(request, reader, extack);

	upmu_tasks_unreserve();
	return err;
}

void upmu_lease_reader_closed(const struct upmu_reader *reader)
{
	struct upmu_lease *lease;

	list_for_each_entry(lease, &upmu_leases, node) {
		if (lease->ctx.page == reader->page && READ_ONCE(lease->bound) &&
		    !upmu_page_has_reader(reader->page, lease->holder))
			upmu_tasks_evict(lease, lease->holder);
	}
	reap();
}
