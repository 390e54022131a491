// SPDX-License-Identifier: GPL-2.0
/* Commands: who may send them, and what they start. The replies are in reply.c. */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "device.h"
#include "reserve.h"
#include "lease.h"
#include "syswide.h"
#include "netlink.h"
#include "reply.h"

#define CPUS_POLICY                                          \
	{                                                    \
		.type = NLA_BINARY, .len = UPMU_MAX_CPUS / 8 \
	}

static const struct nla_policy event_policy[UPMU_E_FILTER + 1] = {
	[UPMU_E_NAME] = { .type = NLA_NUL_STRING, .len = UPMU_MAX_NAME - 1 },
	[UPMU_E_TYPE] = { .type = NLA_U32 },
	[UPMU_E_CONFIG] = { .type = NLA_U64 },
	[UPMU_E_FILTER] = { .type = NLA_U32 },
};

static const struct nla_policy group_policy[UPMU_A_EVENT + 1] = {
	[UPMU_A_CPUS] = CPUS_POLICY,
	[UPMU_A_EVENT] = NLA_POLICY_NESTED(event_policy),
};

static const struct nla_policy query_policy[UPMU_A_PAD + 1];

static const struct nla_policy enable_policy[UPMU_A_STOP_WATCHDOG + 1] = {
	[UPMU_A_GROUP] = NLA_POLICY_NESTED(group_policy),
	[UPMU_A_STOP_WATCHDOG] = { .type = NLA_FLAG },
};

static const struct nla_policy disable_policy[UPMU_A_FORCE + 1] = {
	[UPMU_A_FORCE] = { .type = NLA_FLAG },
};

static const struct nla_policy lease_policy[UPMU_A_FD + 1] = {
	[UPMU_A_GROUP] = NLA_POLICY_NESTED(group_policy),
	[UPMU_A_STOP_WATCHDOG] = { .type = NLA_FLAG },
	[UPMU_A_FD] = { .type = NLA_U32 },
};

static const struct nla_policy audit_policy[UPMU_A_CPUS + 1] = {
	[UPMU_A_CPUS] = CPUS_POLICY,
};

static struct upmu_genl_request *parse(const struct genl_info *info, struct upmu_extack *extack)
{
	return upmu_request_parse(nlmsg_attrdata(info->nlhdr, GENL_HDRLEN),
				  nlmsg_attrlen(info->nlhdr, GENL_HDRLEN), extack);
}

static int enable(const struct genl_info *info, struct upmu_extack *extack)
{
	struct upmu_genl_request *request = parse(info, extack);
	int err;

	if (IS_ERR(request))
		return PTR_ERR(request);
	err = upmu_syswide_enable(request, extack);
	kvfree(request);
	return err;
}

static int lease_for(const struct genl_info *info, struct upmu_reader *reader,
		     struct upmu_extack *extack)
{
	struct upmu_genl_request *request = parse(info, extack);
	int err;

	if (IS_ERR(request))
		return PTR_ERR(request);
	err = upmu_lease_create(request, reader, extack);
	kvfree(request);
	return err;
}

static int lease(const struct genl_info *info, struct upmu_extack *extack)
{
	struct upmu_reader *reader;
	struct file *file;
	int err;

	if (!info->attrs[UPMU_A_FD])
		return lease_for(info, NULL, extack);
	file = fget(nla_get_u32(info->attrs[UPMU_A_FD]));
	reader = file ? upmu_device_reader(file) : NULL;
	if (!reader)
		err = upmu_refuse(extack, EBADF,
				  "the descriptor is not " UPMU_DEVICE "; open that and pass it");
	else if (reader->page)
		err = upmu_refuse(
			extack, EBUSY,
			"the descriptor is attached to a lease or to machine-wide mode; use those counters, or end them first");
	else
		err = lease_for(info, reader, extack);
	/* If this is the last reference, the release runs later, outside upmu_mutex. */
	if (file)
		fput(file);
	return err;
}

static int audit(const struct genl_info *info, struct upmu_extack *extack)
{
	static struct cpumask cpus; /* under upmu_mutex; too large for the stack */
	int err;

	if (!info->attrs[UPMU_A_CPUS])
		return 0;
	err = upmu_request_cpus(info->attrs[UPMU_A_CPUS], &cpus, extack);
	if (!err)
		upmu_reserve_audit(&cpus);
	return err;
}

static int check_privilege(const struct sk_buff *skb, u8 command, struct upmu_extack *extack)
{
	if (command == UPMU_CMD_GET_INFO)
		return 0;
	if (command == UPMU_CMD_LEASE || command == UPMU_CMD_AUDIT) {
		if (upmu_may_monitor(skb))
			return 0;
		return upmu_refuse(
			extack, EPERM,
			"this needs CAP_PERFMON in the initial user namespace; run it as root, or grant that capability");
	}
	if (netlink_capable(skb, CAP_SYS_ADMIN))
		return 0;
	return upmu_refuse(
		extack, EPERM,
		"this needs CAP_SYS_ADMIN in the initial user namespace; run it as root");
}

static int dispatch(const struct genl_info *info, struct upmu_extack *extack)
{
	switch (info->genlhdr->cmd) {
	case UPMU_CMD_ENABLE:
		return enable(info, extack);
	case UPMU_CMD_DISABLE:
		return upmu_syswide_disable(info->attrs[UPMU_A_FORCE], extack);
	case UPMU_CMD_LEASE:
		return lease(info, extack);
	case UPMU_CMD_AUDIT:
		return audit(info, extack);
	default:
		return 0;
	}
}

static int execute(struct genl_info *info, struct upmu_extack *extack)
{
	/* Allocated first, so that a command that took effect is never reported as failed. */
	struct sk_buff *reply = genlmsg_new(UPMU_INFO_SIZE, GFP_KERNEL);
	int err;

	if (!reply)
		return upmu_refuse_memory(extack);
	upmu_leases_settle();
	mutex_lock(&upmu_mutex);
	err = dispatch(info, extack);
	if (!err)
		upmu_reply_info(reply, info);
	mutex_unlock(&upmu_mutex);
	if (err)
		nlmsg_free(reply);
	else
		genlmsg_reply(reply, info);
	return err;
}

static int command(struct sk_buff *skb, struct genl_info *info)
{
	struct netlink_ext_ack ack = {};
	struct upmu_extack extack;
	int err = check_privilege(skb, info->genlhdr->cmd, &extack) ?: execute(info, &extack);

	if (!err)
		return 0;
	/*
	 * The kernel's own acknowledgement would outlive a sentence on this stack, and its buffer for
	 * formatted ones, where it has one, is too short. -EINTR tells it that one has been sent.
	 */
	ack._msg = extack.text;
	netlink_ack(skb, (struct nlmsghdr *)info->nlhdr, err, &ack);
	return -EINTR;
}

#define POLICY(table) .policy = (table), .maxattr = ARRAY_SIZE(table) - 1

static const struct genl_ops operations[] = {
	{ .cmd = UPMU_CMD_GET_INFO, .doit = command, POLICY(query_policy) },
	{ .cmd = UPMU_CMD_GET_CORES,
	  .start = upmu_reply_start,
	  .dumpit = upmu_reply_cpus,
	  POLICY(query_policy) },
	{ .cmd = UPMU_CMD_GET_LAYOUTS,
	  .start = upmu_reply_start,
	  .dumpit = upmu_reply_layouts,
	  POLICY(query_policy) },
	{ .cmd = UPMU_CMD_ENABLE, .doit = command, POLICY(enable_policy) },
	{ .cmd = UPMU_CMD_DISABLE, .doit = command, POLICY(disable_policy) },
	{ .cmd = UPMU_CMD_LEASE, .doit = command, POLICY(lease_policy) },
	{ .cmd = UPMU_CMD_AUDIT, .doit = command, POLICY(audit_policy) },
};

static const struct genl_multicast_group groups[] = { { .name = UPMU_GENL_GROUP } };

struct genl_family upmu_genl __ro_after_init = {
	.name = UPMU_GENL_NAME,
	.version = UPMU_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};
