// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <net/genetlink.h>

#include "arch.h"
#include "device.h"
#include "lease.h"
#include "netlink.h"
#include "sysctl.h"
#include "syswide.h"

/* Holds the largest reply to a command, so netlink_put_info() cannot run out of room. */
#define INFO_SIZE 2048
/* Holds the largest layout: every event, with the longest name, and every CPU. */
#define DUMP_SIZE 12288

static struct genl_family family;

static const struct nla_policy event_policy[UPMU_E_FILTER + 1] = {
	[UPMU_E_NAME] = { .type = NLA_NUL_STRING, .len = UPMU_MAX_NAME - 1 },
	[UPMU_E_TYPE] = { .type = NLA_U32 },
	[UPMU_E_CONFIG] = { .type = NLA_U64 },
	[UPMU_E_FILTER] = { .type = NLA_U32 },
};

static const struct nla_policy group_policy[UPMU_A_EVENT + 1] = {
	[UPMU_A_CPUS] = { .type = NLA_BINARY, .len = UPMU_MAX_CPUS / 8 },
	[UPMU_A_EVENT] = NLA_POLICY_NESTED(event_policy),
};

static const struct nla_policy query_policy[UPMU_A_PAD + 1];

static const struct nla_policy disable_policy[UPMU_A_FORCE + 1] = {
	[UPMU_A_FORCE] = { .type = NLA_FLAG },
};

static const struct nla_policy reserve_policy[UPMU_A_DRY_RUN + 1] = {
	[UPMU_A_GROUP] = NLA_POLICY_NESTED(group_policy),
	[UPMU_A_STOP_WATCHDOG] = { .type = NLA_FLAG },
	[UPMU_A_DRY_RUN] = { .type = NLA_FLAG },
	[UPMU_A_FD] = { .type = NLA_U32 },
};

static const struct nla_policy audit_policy[UPMU_A_CPUS + 1] = {
	[UPMU_A_CPUS] = { .type = NLA_BINARY, .len = UPMU_MAX_CPUS / 8 },
};

/* netlink_capable() asks of both the socket's opener and the sender, in the first namespace. */
static bool netlink_may_monitor(const struct sk_buff *request)
{
	return netlink_capable(request, CAP_PERFMON) || netlink_capable(request, CAP_SYS_ADMIN);
}

static void netlink_put_info(struct sk_buff *skb, struct genl_info *info)
{
	void *header = genlmsg_put_reply(skb, info, &family, 0, info->genlhdr->cmd);
	const struct upmu_context *syswide = upmu_syswide_context();
	const struct upmu_task_set *own = upmu_tasks_current();
	const char *reason = upmu_cpus_unusable();
	struct upmu_fault fault = upmu_tasks_last_fault();
	unsigned int readers = 0, count = 0;
	const struct list_head *reader;
	u32 pids[UPMU_MAX_PIDS];

	nla_put_string(skb, UPMU_A_VERSION, UPMU_VERSION);
	nla_put_u32(skb, UPMU_A_FAMILY, reason ? UPMU_FAMILY_NONE : upmu_pmu_ops->family);
	if (reason)
		nla_put_string(skb, UPMU_A_REASON, reason);
	nla_put_u32(skb, UPMU_A_MODE, upmu_mode);
	nla_put_u32(skb, UPMU_A_CHANGES,
		    upmu_arch_changes() | upmu_cpus_changes() |
			    (syswide ? UPMU_CHANGED_ACCESS : 0) |
			    (upmu_watchdog_stopped() ? UPMU_CHANGED_WATCHDOG : 0));
	nla_put_u32(skb, UPMU_A_MAX_THREADS, upmu_max_threads);
	if (own)
		nla_put_u32(skb, UPMU_A_LEASE, container_of(own, struct upmu_lease, tasks)->id);
	if (syswide) {
		list_for_each(reader, &syswide->page->readers)
			readers++;
		count = upmu_page_pids(syswide->page, pids, UPMU_MAX_PIDS);
	}
	nla_put_u32(skb, UPMU_A_READERS, readers);
	for (unsigned int i = 0; i < count; i++)
		nla_put_u32(skb, UPMU_A_PID, pids[i]);
	if (info->genlhdr->cmd == UPMU_CMD_AUDIT && fault.lease) {
		nla_put_u32(skb, UPMU_A_FAULT_LEASE, fault.lease);
		nla_put_u32(skb, UPMU_A_FAULT_INDEX, fault.index);
	}
	genlmsg_end(skb, header);
}

static int netlink_disable(const struct genl_info *info, struct upmu_extack *extack)
{
	return upmu_syswide_disable(info->attrs[UPMU_A_FORCE], extack);
}

typedef int netlink_reserver(const struct upmu_genl_request *request, struct upmu_reader *reader,
			     struct upmu_extack *extack);

/* The two modes are asked for alike. */
static int netlink_reserve(const struct genl_info *info, netlink_reserver *reserve,
			   struct upmu_extack *extack)
{
	struct upmu_reader *reader = NULL;
	struct upmu_genl_request *request;
	struct file *file = NULL;
	int err;

	if (info->attrs[UPMU_A_FD]) {
		file = fget(nla_get_u32(info->attrs[UPMU_A_FD]));
		err = upmu_device_unattached_reader(file, &reader, extack);
		if (err)
			goto put_file;
	}
	request = upmu_request_parse(info->nlhdr, extack);
	err = PTR_ERR_OR_ZERO(request);
	if (err)
		goto put_file;
	err = reserve(request, reader, extack);
	kvfree(request);
put_file:
	/* If this is the last reference, the release runs later, outside upmu_mutex. */
	if (file)
		fput(file);
	return err;
}

static int netlink_enable(const struct genl_info *info, struct upmu_extack *extack)
{
	return netlink_reserve(info, upmu_syswide_enable, extack);
}

static int netlink_lease(const struct genl_info *info, struct upmu_extack *extack)
{
	return netlink_reserve(info, upmu_lease_create, extack);
}

static int netlink_audit(const struct genl_info *info, struct upmu_extack *extack)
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

/*
 * What each command does before the reply, which is the same for all. The flags of genl_ops can ask
 * only for CAP_NET_ADMIN, and refuse without a sentence, so the privilege is here.
 */
static const struct netlink_command {
	int (*handler)(const struct genl_info *info, struct upmu_extack *extack);
	enum {
		ANYONE,
		PERFMON,
		SYS_ADMIN
	} privilege;
} commands[UPMU_CMD_COUNT] = {
	[UPMU_CMD_GET_INFO] = { NULL, ANYONE },
	[UPMU_CMD_ENABLE] = { netlink_enable, SYS_ADMIN },
	[UPMU_CMD_DISABLE] = { netlink_disable, SYS_ADMIN },
	[UPMU_CMD_LEASE] = { netlink_lease, PERFMON },
	[UPMU_CMD_AUDIT] = { netlink_audit, PERFMON },
};

static int netlink_run_command(const struct sk_buff *skb, struct genl_info *info,
			       struct upmu_extack *extack)
{
	const struct netlink_command *command = &commands[info->genlhdr->cmd];
	struct sk_buff *reply;
	int err;

	if (command->privilege == PERFMON && !netlink_may_monitor(skb))
		return upmu_refuse(
			extack, EPERM,
			"this needs CAP_PERFMON in the initial user namespace; run it as root, or grant that capability");
	if (command->privilege == SYS_ADMIN && !netlink_capable(skb, CAP_SYS_ADMIN))
		return upmu_refuse(
			extack, EPERM,
			"this needs CAP_SYS_ADMIN in the initial user namespace; run it as root");
	/* Allocated first, so that a command that took effect is never reported as failed. */
	reply = genlmsg_new(INFO_SIZE, GFP_KERNEL);
	if (!reply)
		return upmu_refuse_memory(extack);
	upmu_leases_settle();
	mutex_lock(&upmu_mutex);
	err = command->handler ? command->handler(info, extack) : 0;
	if (!err)
		netlink_put_info(reply, info);
	mutex_unlock(&upmu_mutex);
	if (err)
		nlmsg_free(reply);
	else
		genlmsg_reply(reply, info);
	return err;
}

static int netlink_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct upmu_extack extack;
	struct netlink_ext_ack ack = { ._msg = extack.text };
	int err = netlink_run_command(skb, info, &extack);

	if (!err)
		return 0;
	/*
	 * The kernel's own acknowledgement would outlive a sentence on this stack, and its buffer for
	 * formatted ones, where it has one, is too short. -EINTR tells it that one has been sent.
	 */
	netlink_ack(skb, (struct nlmsghdr *)info->nlhdr, err, &ack);
	return -EINTR;
}

/* Anyone may ask for a dump, so none sends an IPI. */
static int netlink_begin_dump(struct netlink_callback *cb)
{
	cb->min_dump_alloc = DUMP_SIZE;
	upmu_leases_settle();
	return 0;
}

static void *netlink_begin_part(struct sk_buff *skb, const struct netlink_callback *cb, u8 command)
{
	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
			   NLM_F_MULTI, command);
}

static int netlink_put_cpu(struct sk_buff *skb, const struct netlink_callback *cb, unsigned int cpu,
			   const struct upmu_context *ctx)
{
	const struct upmu_cpu *cpuc = upmu_cpu(cpu);
	const struct upmu_pmu_caps *pmu = &cpuc->hw.pmu;
	const struct upmu_hw_layout *layout =
		ctx ? upmu_layouts_find(&ctx->layouts, cpu, pmu->type) : NULL;
	void *header = netlink_begin_part(skb, cb, UPMU_CMD_GET_CORES);

	if (!header || nla_put_u32(skb, UPMU_A_CPU, cpu) ||
	    nla_put_u32(skb, UPMU_A_STATE, READ_ONCE(cpuc->state)) ||
	    nla_put_u32(skb, UPMU_A_CAUSE, READ_ONCE(cpuc->cause)) ||
	    nla_put_u32(skb, UPMU_A_GENERATION, READ_ONCE(cpuc->generation)))
		goto cancel;
	if (cpuc->described && (nla_put_u32(skb, UPMU_A_CORE_TYPE, pmu->type) ||
				nla_put_u32(skb, UPMU_A_GENERAL, hweight64(pmu->general)) ||
				nla_put_u32(skb, UPMU_A_FIXED, hweight64(pmu->fixed)) ||
				(layout && nla_put_u32(skb, UPMU_A_LAYOUT, layout->id))))
		goto cancel;
	genlmsg_end(skb, header);
	return 0;
cancel:
	genlmsg_cancel(skb, header);
	return -EMSGSIZE;
}

static int netlink_dump_cpus(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct upmu_context *ctx;
	long *cpu = &cb->args[0];

	mutex_lock(&upmu_mutex);
	cpus_read_lock();
	ctx = upmu_current_context();
	for (; *cpu < nr_cpu_ids; ++*cpu) {
		if (cpu_present(*cpu) && netlink_put_cpu(skb, cb, *cpu, ctx))
			break;
	}
	cpus_read_unlock();
	mutex_unlock(&upmu_mutex);
	return skb->len;
}

static int netlink_put_cpumask(struct sk_buff *skb, const struct cpumask *cpus)
{
	struct nlattr *attr = nla_reserve(skb, UPMU_A_CPUS, DIV_ROUND_UP(nr_cpu_ids, 8));
	unsigned int cpu;
	u8 *bytes;

	if (!attr)
		return -EMSGSIZE;
	bytes = memset(nla_data(attr), 0, nla_len(attr));
	for_each_cpu_and(cpu, cpus, cpu_present_mask)
		bytes[cpu / 8] |= BIT(cpu % 8);
	return 0;
}

static int netlink_put_event(struct sk_buff *skb, const struct upmu_hw_layout *layout,
			     unsigned int i)
{
	const struct upmu_counter *counter = &layout->config.counter[i];
	const struct upmu_event_spec *event = &layout->event[i];
	struct nlattr *nest = nla_nest_start(skb, UPMU_A_EVENT);
	/* Only a width of 32 promises that the status page has the wraps. */
	u32 width = counter->width == 32 && !upmu_cpus_see_wraps(layout) ? 31 : counter->width;

	if (!nest || nla_put_string(skb, UPMU_E_NAME, event->name) ||
	    nla_put_u32(skb, UPMU_E_TYPE, event->type) ||
	    nla_put_u64_64bit(skb, UPMU_E_CONFIG, event->config, UPMU_E_PAD) ||
	    nla_put_u32(skb, UPMU_E_FILTER, event->filter) ||
	    nla_put_u64_64bit(skb, UPMU_E_CODE, layout->code[i], UPMU_E_PAD) ||
	    nla_put_u32(skb, UPMU_E_INDEX, upmu_pmu_ops->index(counter->nr)) ||
	    nla_put_u32(skb, UPMU_E_WIDTH, width))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int netlink_put_layout(struct sk_buff *skb, const struct netlink_callback *cb,
			      const struct upmu_hw_layout *layout, const struct upmu_lease *lease)
{
	void *header = netlink_begin_part(skb, cb, UPMU_CMD_GET_LAYOUTS);

	if (!header || nla_put_u32(skb, UPMU_A_LAYOUT, layout->id) ||
	    netlink_put_cpumask(skb, &layout->cpus) ||
	    nla_put_u32(skb, UPMU_A_CORE_TYPE, layout->pmu.type))
		goto cancel;
	for (unsigned int i = 0; i < layout->config.count; i++) {
		if (netlink_put_event(skb, layout, i))
			goto cancel;
	}
	if (lease && (nla_put_u32(skb, UPMU_A_LEASE, lease->id) ||
		      nla_put_u32(skb, UPMU_A_PID, upmu_tasks_pid(&lease->tasks)) ||
		      nla_put_u32(skb, UPMU_A_THREADS, READ_ONCE(lease->tasks.threads)) ||
		      nla_put_u32(skb, UPMU_A_REFUSED, READ_ONCE(lease->tasks.refused))))
		goto cancel;
	genlmsg_end(skb, header);
	return 0;
cancel:
	genlmsg_cancel(skb, header);
	return -EMSGSIZE;
}

/* Layouts are listed in the order of their ids, so a dump resumes rightly when leases end. */
static int netlink_put_context(struct sk_buff *skb, struct netlink_callback *cb,
			       const struct upmu_context *ctx, const struct upmu_lease *lease)
{
	const struct upmu_hw_layout *layout;

	list_for_each_entry(layout, &ctx->layouts, node) {
		if (layout->id <= cb->args[0])
			continue;
		if (netlink_put_layout(skb, cb, layout, lease))
			return -EMSGSIZE;
		cb->args[0] = layout->id;
	}
	return 0;
}

static int netlink_dump_layouts(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct upmu_lease *lease;

	mutex_lock(&upmu_mutex);
	if (upmu_syswide_context())
		netlink_put_context(skb, cb, upmu_syswide_context(), NULL);
	list_for_each_entry(lease, &upmu_leases, node) {
		if (&lease->tasks != upmu_tasks_current() && !netlink_may_monitor(cb->skb))
			continue;
		if (netlink_put_context(skb, cb, &lease->tasks.ctx, lease))
			break;
	}
	mutex_unlock(&upmu_mutex);
	return skb->len;
}

static void netlink_send_change(struct net *net, unsigned int cpu)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&family, net, 0))
		return;
	skb = genlmsg_new(2 * nla_total_size(sizeof(u32)), GFP_KERNEL);
	if (!skb)
		return;
	header = genlmsg_put(skb, 0, 0, &family, 0, UPMU_CMD_CHANGED);
	nla_put_u32(skb, UPMU_A_CPU, cpu);
	nla_put_u32(skb, UPMU_A_GENERATION, READ_ONCE(upmu_cpu(cpu)->generation));
	genlmsg_end(skb, header);
	genlmsg_multicast_netns(&family, net, skb, 0, 0, GFP_KERNEL);
}

static void netlink_notify_work(struct work_struct *work)
{
	unsigned int cpu;
	struct net *net;

	down_read(&net_rwsem);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, &upmu_cpus_changed))
			continue;
		for_each_net(net)
			netlink_send_change(net, cpu);
	}
	up_read(&net_rwsem);
}

static DECLARE_WORK(notify_work, netlink_notify_work);

#define POLICY(table) .policy = (table), .maxattr = ARRAY_SIZE(table) - 1
#define DUMP(function) .start = netlink_begin_dump, .dumpit = (function), POLICY(query_policy)

static const struct genl_ops operations[] = {
	{ .cmd = UPMU_CMD_GET_INFO, .doit = netlink_doit, POLICY(query_policy) },
	{ .cmd = UPMU_CMD_GET_CORES, DUMP(netlink_dump_cpus) },
	{ .cmd = UPMU_CMD_GET_LAYOUTS, DUMP(netlink_dump_layouts) },
	{ .cmd = UPMU_CMD_ENABLE, .doit = netlink_doit, POLICY(reserve_policy) },
	{ .cmd = UPMU_CMD_DISABLE, .doit = netlink_doit, POLICY(disable_policy) },
	{ .cmd = UPMU_CMD_LEASE, .doit = netlink_doit, POLICY(reserve_policy) },
	{ .cmd = UPMU_CMD_AUDIT, .doit = netlink_doit, POLICY(audit_policy) },
};

static const struct genl_multicast_group groups[] = { { .name = UPMU_GENL_GROUP } };

static struct genl_family family __ro_after_init = {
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

int upmu_netlink_init(void)
{
	int err = genl_register_family(&family);

	if (!err)
		upmu_cpus_set_listener(&notify_work);
	return err;
}

void upmu_netlink_exit(void)
{
	upmu_cpus_set_listener(NULL);
	flush_work(&notify_work);
	genl_unregister_family(&family);
}
