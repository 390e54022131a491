// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>
#include <trace/events/sched.h>

#include "lease.h"
#include "syswide.h"
#include "tracepoint.h"

/* Long enough for a reader to get from its check of the status page to its last read. */
#define GRACE_MS 100
#define PIDS_NAMED 12

static struct upmu_context ctx;
static bool ends_with_readers; /* under upmu_mutex */

static void syswide_switch_probe(void *data, bool preempt, struct task_struct *prev,
				 struct task_struct *next UPMU_SWITCH_PROBE_TAIL)
{
	upmu_cpu_switch();
}

static struct upmu_probe probes[] = { UPMU_PROBE(sched_switch, syswide_switch_probe), {} };

static int syswide_open(struct upmu_extack *extack)
{
	return upmu_probes_attach(probes, extack);
}

static void syswide_close(void)
{
	upmu_probes_detach(probes);
}

static const struct upmu_mode_ops mode = { UPMU_MODE_MACHINE, syswide_open, syswide_close };

const struct upmu_context *upmu_syswide_context(void)
{
	lockdep_assert_held(&upmu_mutex);
	return upmu_mode == UPMU_MODE_MACHINE ? &ctx : NULL;
}

const struct upmu_context *upmu_current_context(void)
{
	const struct upmu_task_set *tasks = upmu_tasks_current();

	return tasks ? &tasks->ctx : upmu_syswide_context();
}

static int syswide_reserve(const struct upmu_genl_request *request, struct upmu_extack *extack)
{
	int err;

	if (upmu_syswide_context())
		return upmu_reserve(&ctx, request, &mode, extack);
	if (upmu_mode == UPMU_MODE_LEASES)
		return upmu_refuse(
			extack, EBUSY,
			"the counters are leased, first to pid %d; wait for the leases that 'upmu status' lists to end",
			upmu_tasks_pid(
				&list_first_entry(&upmu_leases, struct upmu_lease, node)->tasks));
	if (request->dry_run)
		return upmu_reserve(NULL, request, &mode, extack);
	err = upmu_context_init(&ctx, 0, extack);
	if (err)
		return err;
	err = upmu_reserve(&ctx, request, &mode, extack);
	if (err)
		upmu_context_destroy(&ctx);
	return err;
}

int upmu_syswide_enable(const struct upmu_genl_request *request, struct upmu_reader *reader,
			struct upmu_extack *extack)
{
	int err;

	if (reader && upmu_syswide_context())
		return upmu_refuse(extack, EBUSY,
				   "machine-wide counting is on already; use those counters");
	err = syswide_reserve(request, extack);
	if (err || request->dry_run)
		return err;
	ends_with_readers = reader;
	if (reader)
		upmu_page_attach(ctx.page, reader);
	return 0;
}

static int syswide_refuse_readers(struct upmu_extack *extack)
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

	if (!upmu_syswide_context())
		return 0;
	readers = !list_empty(&ctx.page->readers);
	if (readers && !force)
		return syswide_refuse_readers(extack);
	upmu_release(&ctx, readers ? GRACE_MS : 0);
	upmu_context_destroy(&ctx);
	return 0;
}

void upmu_syswide_reader_closed(void)
{
	if (upmu_syswide_context() && ends_with_readers && list_empty(&ctx.page->readers))
		upmu_syswide_disable(false, NULL);
}
