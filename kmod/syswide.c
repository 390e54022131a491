// SPDX-License-Identifier: GPL-2.0
#include "reserve.h"
#include "lease.h"
#include "syswide.h"
#include "task.h"

/* Long enough for a reader to get from its check of the status page to its last read. */
#define GRACE_MS 100
#define PIDS_NAMED 12

static struct upmu_context ctx;

const struct upmu_context *upmu_syswide_context(void)
{
	return ctx.page ? &ctx : NULL;
}

static int add_cores(const struct upmu_genl_request *request, struct upmu_extack *extack)
{
	LIST_HEAD(layouts);
	int err = upmu_layouts_build(&layouts, request, UPMU_MODE_MACHINE, extack);

	if (!err)
		err = upmu_layouts_check_merge(&ctx.layouts, &layouts, extack);
	if (!err)
		err = upmu_reserve(&ctx, &layouts, UPMU_MODE_MACHINE, request->stop_watchdog,
				   extack);
	upmu_layouts_free(&layouts);
	return err;
}

int upmu_syswide_enable(const struct upmu_genl_request *request, struct upmu_extack *extack)
{
	int err;

	if (upmu_mode == UPMU_MODE_MACHINE)
		return add_cores(request, extack);
	if (upmu_mode == UPMU_MODE_LEASES)
		return upmu_refuse(
			extack, EBUSY,
			"the counters are leased, first to pid %d; wait for the leases that 'upmu status' lists to end",
			upmu_tasks_pid(list_first_entry(&upmu_leases, struct upmu_lease, node)));
	err = upmu_context_init(&ctx, 0, extack);
	if (err)
		return err;
	err = add_cores(request, extack);
	if (err)
		upmu_context_destroy(&ctx);
	return err;
}

static int refuse_readers(struct upmu_extack *extack)
{
	u32 pids[PIDS_NAMED + 1];
	unsigned int count = upmu_page_pids(ctx.page, pids, ARRAY_SIZE(pids));
	char text[PIDS_NAMED * 12];
	size_t length = 0;

	for (unsigned int i = 0; i < count && i < PIDS_NAMED; i++)
		length += scnprintf(text + length, sizeof(text) - length, "%s%u", i ? ", " : "",
				    pids[i]);
	return upmu_refuse(
		extack, EBUSY,
		"library readers are attached (pid %s%s); let them finish, or use 'upmu disable --force'",
		text, count > PIDS_NAMED ? " and more" : "");
}

int upmu_syswide_disable(bool force, struct upmu_extack *extack)
{
	bool readers;

	if (upmu_mode != UPMU_MODE_MACHINE)
		return 0;
	readers = !list_empty(&ctx.page->readers);
	if (readers && !force)
		return refuse_readers(extack);
	upmu_release(&ctx, readers ? GRACE_MS : 0);
	upmu_context_destroy(&ctx);
	return 0;
}
