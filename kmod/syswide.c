// SPDX-License-Identifier: GPL-2.0
#include "reserve.h"
#include "lease.h"
#include "syswide.h"
#include "task.h"

/* Long enough for a reader to get from its check of the status page to its last read. */
#define GRACE_MS 100
#define PIDS_NAMED 12

static struct upmu_claim claim;

const struct upmu_claim *upmu_machine_claim(void)
{
	return claim.board ? &claim : NULL;
}

static int add_cores(const struct upmu_request *request, struct upmu_refusal *why)
{
	LIST_HEAD(layouts);
	int err = upmu_layouts_build(&layouts, request, UPMU_MODE_MACHINE, why);

	if (!err)
		err = upmu_layouts_check_merge(&claim.layouts, &layouts, why);
	if (!err)
		err = upmu_hold_claim(&claim, &layouts, UPMU_MODE_MACHINE, request->stop_watchdog,
				      why);
	upmu_layouts_free(&layouts);
	return err;
}

int upmu_machine_enable(const struct upmu_request *request, struct upmu_refusal *why)
{
	int err;

	if (upmu_mode == UPMU_MODE_MACHINE)
		return add_cores(request, why);
	if (upmu_mode == UPMU_MODE_LEASES)
		return upmu_refuse(
			why, EBUSY,
			"the counters are leased, first to pid %d; wait for the leases that 'upmu status' lists to end",
			upmu_members_pid(list_first_entry(&upmu_leases, struct upmu_lease, node)));
	err = upmu_claim_init(&claim, 0, why);
	if (err)
		return err;
	err = add_cores(request, why);
	if (err)
		upmu_claim_destroy(&claim);
	return err;
}

static int refuse_readers(struct upmu_refusal *why)
{
	u32 pids[PIDS_NAMED + 1];
	unsigned int count = upmu_board_pids(claim.board, pids, ARRAY_SIZE(pids));
	char text[PIDS_NAMED * 12];
	size_t length = 0;

	for (unsigned int i = 0; i < count && i < PIDS_NAMED; i++)
		length += scnprintf(text + length, sizeof(text) - length, "%s%u", i ? ", " : "",
				    pids[i]);
	return upmu_refuse(
		why, EBUSY,
		"library readers are attached (pid %s%s); let them finish, or use 'upmu disable --force'",
		text, count > PIDS_NAMED ? " and more" : "");
}

int upmu_machine_disable(bool force, struct upmu_refusal *why)
{
	bool readers;

	if (upmu_mode != UPMU_MODE_MACHINE)
		return 0;
	readers = !list_empty(&claim.board->readers);
	if (readers && !force)
		return refuse_readers(why);
	upmu_hold_drop(&claim, readers ? GRACE_MS : 0);
	upmu_claim_destroy(&claim);
	return 0;
}
