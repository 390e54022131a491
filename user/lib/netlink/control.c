// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <netlink/genl/genl.h>

#include "control.h"
#include "lib/error.h"
#include "message.h"
#include "lib/sysfs.h"

#define DUMP_TRIES 16

/* A command's attributes, and where its reply goes. */
struct control_call {
	enum upmu_cmd command;
	const struct upmu_request *request;
	const struct upmu_cpus *cpus;
	const int *fd;
	bool force;

	struct upmu_info *info;
	size_t item_size; /* not 0 for a dump */
	void *items;
	int count;
};

static int put_attributes(struct nl_msg *msg, const struct control_call *call)
{
	struct upmu_cpus online = { 0 };
	int err = 0;

	/* These come first, so there is room. */
	if (call->force)
		nla_put_flag(msg, UPMU_A_FORCE);
	if (call->fd)
		nla_put_u32(msg, UPMU_A_FD, *call->fd);
	if (call->cpus)
		return upmu_message_put_cpus(msg, call->cpus);
	if (!call->request)
		return 0;
	if (upmu_topology()->count > 1)
		err = upmu_cpus_read(&online, UPMU_SYSFS_CPUS "/online");
	return err ? err : upmu_message_put_request(msg, call->request, upmu_topology(), &online);
}

static int read_reply(struct nlmsghdr *reply, void *context)
{
	struct control_call *call = context;
	void *items;

	if (call->info)
		upmu_message_get_info(reply, call->info);
	if (!call->item_size)
		return 0;
	items = reallocarray(call->items, call->count + 1, call->item_size);
	if (!items)
		return upmu_fail(ENOMEM, "out of memory; free some and try again");
	call->items = items;
	if (call->command == UPMU_CMD_GET_CORES)
		upmu_message_get_core(reply, (struct upmu_core_info *)items + call->count++);
	else
		upmu_message_get_layout(reply, (struct upmu_layout *)items + call->count++);
	return 0;
}

static int send_call(struct control_call *call)
{
	struct upmu_netlink link;
	struct nl_msg *msg;
	int err = upmu_netlink_open(&link);

	if (call->info)
		memset(call->info, 0, sizeof(*call->info));
	if (err)
		return err;
	msg = upmu_netlink_request(link.family, call->command, call->item_size ? NLM_F_DUMP : 0);
	err = msg ? put_attributes(msg, call) : -ENOMEM;
	if (!err)
		err = upmu_netlink_talk(&link, msg, read_reply, call);
	nlmsg_free(msg);
	upmu_netlink_close(&link);
	return err;
}

/* Returns an array of *count items, or NULL with an error in *count. */
static void *dump_items(enum upmu_cmd command, size_t item_size, int *count)
{
	struct control_call call = { .command = command, .item_size = item_size };
	int err = -EAGAIN;

	for (int try = 0; err == -EAGAIN && try < DUMP_TRIES; try++) {
		call.count = 0;
		err = send_call(&call);
	}
	*count = err ? err : call.count;
	if (!err)
		return call.items;
	free(call.items);
	return NULL;
}

int upmu_control_info(struct upmu_info *info)
{
	return send_call(&(struct control_call){ UPMU_CMD_GET_INFO, .info = info });
}

int upmu_control_cores(struct upmu_core_info **cores)
{
	int count;

	*cores = dump_items(UPMU_CMD_GET_CORES, sizeof(**cores), &count);
	return count;
}

int upmu_control_layouts(struct upmu_layout **layouts)
{
	int count;

	*layouts = dump_items(UPMU_CMD_GET_LAYOUTS, sizeof(**layouts), &count);
	return count;
}

int upmu_control_enable(const struct upmu_request *request, int fd)
{
	return send_call(&(struct control_call){ UPMU_CMD_ENABLE, .request = request,
						 .fd = fd < 0 ? NULL : &fd });
}

int upmu_control_disable(bool force, struct upmu_info *info)
{
	return send_call(&(struct control_call){ UPMU_CMD_DISABLE, .force = force, .info = info });
}

int upmu_control_lease(const struct upmu_request *request, int fd)
{
	return send_call(&(struct control_call){ UPMU_CMD_LEASE, .request = request,
						 .fd = fd < 0 ? NULL : &fd });
}

int upmu_control_audit(const struct upmu_cpus *cpus, struct upmu_info *info)
{
	return send_call(&(struct control_call){ UPMU_CMD_AUDIT, .cpus = cpus, .info = info });
}
