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

struct call {
	enum upmu_cmd command;
	int flags;
	const struct upmu_request *request;
	const struct upmu_cpus *cpus;
	const int *fd;
	bool force;
};

struct dump {
	void *items;
	size_t item_size;
	int count, room;
};

static int put_request(struct nl_msg *msg, const struct upmu_request *request)
{
	const struct upmu_topology *topology = upmu_topology();
	struct upmu_cpus online = { 0 };

	if (topology->count > 1) {
		int err = upmu_cpus_read(&online, UPMU_SYSFS_CPUS "/online");

		if (err < 0)
			return err;
	}
	return upmu_message_put_request(msg, request, topology, &online);
}

static int put_attributes(struct nl_msg *msg, const struct call *call)
{
	/* These come first, so there is room. */
	if (call->force)
		nla_put_flag(msg, UPMU_A_FORCE);
	if (call->fd)
		nla_put_u32(msg, UPMU_A_FD, *call->fd);
	if (call->cpus)
		return upmu_message_put_cpus(msg, call->cpus);
	return call->request ? put_request(msg, call->request) : 0;
}

static int perform(const struct call *call, upmu_netlink_reader *read, void *context)
{
	struct upmu_netlink link;
	struct nl_msg *msg;
	int err = upmu_netlink_open(&link);

	if (err)
		return err;
	msg = upmu_netlink_request(link.family, call->command, call->flags);
	err = msg ? put_attributes(msg, call) : -ENOMEM;
	if (!err)
		err = upmu_netlink_talk(&link, msg, read, context);
	nlmsg_free(msg);
	upmu_netlink_close(&link);
	return err;
}

static int read_info(struct nlmsghdr *reply, void *info)
{
	if (info)
		upmu_message_get_info(reply, info);
	return 0;
}

static int command(const struct call *call, struct upmu_info *info)
{
	if (info)
		memset(info, 0, sizeof(*info));
	return perform(call, read_info, info);
}

static void *next_item(struct dump *dump)
{
	if (dump->count == dump->room) {
		int room = dump->room * 2 + 4;
		void *items = reallocarray(dump->items, room, dump->item_size);

		if (!items) {
			upmu_fail(ENOMEM, "out of memory; free some and try again");
			return NULL;
		}
		dump->items = items;
		dump->room = room;
	}
	return (char *)dump->items + dump->item_size * dump->count++;
}

static int read_core(struct nlmsghdr *reply, void *dump)
{
	struct upmu_core_info *core = next_item(dump);

	if (!core)
		return -ENOMEM;
	upmu_message_get_core(reply, core);
	return 0;
}

static int read_layout(struct nlmsghdr *reply, void *dump)
{
	struct upmu_layout *layout = next_item(dump);

	if (!layout)
		return -ENOMEM;
	upmu_message_get_layout(reply, layout);
	return 0;
}

static int collect(enum upmu_cmd what, upmu_netlink_reader *read, struct dump *dump)
{
	const struct call call = { .command = what, .flags = NLM_F_DUMP };
	int err = -EAGAIN;

	for (int try = 0; err == -EAGAIN && try < DUMP_TRIES; try++) {
		dump->count = 0;
		err = perform(&call, read, dump);
	}
	if (!err)
		return dump->count;
	free(dump->items);
	dump->items = NULL;
	return err;
}

int upmu_control_info(struct upmu_info *info)
{
	return command(&(struct call){ .command = UPMU_CMD_GET_INFO }, info);
}

int upmu_control_cores(struct upmu_core_info **cores)
{
	struct dump dump = { .item_size = sizeof(**cores) };
	int count = collect(UPMU_CMD_GET_CORES, read_core, &dump);

	*cores = dump.items;
	return count;
}

int upmu_control_layouts(struct upmu_layout **layouts)
{
	struct dump dump = { .item_size = sizeof(**layouts) };
	int count = collect(UPMU_CMD_GET_LAYOUTS, read_layout, &dump);

	*layouts = dump.items;
	return count;
}

int upmu_control_enable(const struct upmu_request *request)
{
	return command(&(struct call){ .command = UPMU_CMD_ENABLE, .request = request }, NULL);
}

int upmu_control_disable(bool force, struct upmu_info *info)
{
	return command(&(struct call){ .command = UPMU_CMD_DISABLE, .force = force }, info);
}

int upmu_control_lease(const struct upmu_request *request, int fd)
{
	const struct call call = {
		.command = UPMU_CMD_LEASE,
		.request = request,
		.fd = fd < 0 ? NULL : &fd,
	};

	return command(&call, NULL);
}

int upmu_control_audit(const struct upmu_cpus *cpus, struct upmu_info *info)
{
	return command(&(struct call){ .command = UPMU_CMD_AUDIT, .cpus = cpus }, info);
}
