// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

#include "reserve.h"
#include "syswide.h"
#include "task.h"
#include "netlink.h"
#include "reply.h"

/* Holds the largest layout: every event, with the longest name, and every CPU. */
#define DUMP_SIZE 12288

static void reply_put_readers(struct sk_buff *skb)
{
	const struct upmu_context *ctx = upmu_syswide_context();
	const struct list_head *reader;
	u32 pids[UPMU_MAX_PIDS];
	unsigned int readers = 0, count = 0;

	if (ctx) {
		list_for_each(reader, &ctx->page->readers)
			readers++;
		count = upmu_page_pids(ctx->page, pids, UPMU_MAX_PIDS);
	}
	nla_put_u32(skb, UPMU_A_READERS, readers);
	for (unsigned int i = 0; i < count; i++)
		nla_put_u32(skb, UPMU_A_PID, pids[i]);
}

void upmu_reply_info(struct sk_buff *skb, struct genl_info *info)
{
	void *header = genlmsg_put_reply(skb, info, &upmu_genl, 0, info->genlhdr->cmd);
	const struct upmu_lease *lease = upmu_member_lease();
	const char *reason = upmu_cpus_unusable();

	nla_put_string(skb, UPMU_A_VERSION, UPMU_VERSION);
	nla_put_u32(skb, UPMU_A_FAMILY, reason ? UPMU_FAMILY_NONE : upmu_pmu_ops->family);
	if (reason)
		nla_put_string(skb, UPMU_A_REASON, reason);
	nla_put_u32(skb, UPMU_A_MODE, upmu_mode);
	nla_put_u32(skb, UPMU_A_CHANGES, upmu_reserve_changes());
	nla_put_u32(skb, UPMU_A_MAX_THREADS, upmu_max_threads);
	if (lease)
		nla_put_u32(skb, UPMU_A_LEASE, lease->id);
	reply_put_readers(skb);
	genlmsg_end(skb, header);
}

int upmu_reply_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = DUMP_SIZE;
	upmu_leases_settle();
	return 0;
}

static void *reply_begin_message(struct sk_buff *skb, const struct netlink_callback *cb, u8 command)
{
	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &upmu_genl,
			   NLM_F_MULTI, command);
}

/* Returns false, with the message taken back, if it did not fit. */
static bool reply_end_message(struct sk_buff *skb, void *header, bool full)
{
	if (full)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return !full;
}

static bool reply_put_cpu(struct sk_buff *skb, unsigned int cpu, const struct upmu_context *ctx)
{
	const struct upmu_cpu *cpuc = upmu_cpu(cpu);
	const struct upmu_pmu_caps *pmu = &cpuc->hw.pmu;
	const struct upmu_hw_layout *layout =
		ctx ? upmu_layouts_find(&ctx->layouts, cpu, pmu->type) : NULL;

	if (nla_put_u32(skb, UPMU_A_CPU, cpu) ||
	    nla_put_u32(skb, UPMU_A_STATE, READ_ONCE(cpuc->state)) ||
	    nla_put_u32(skb, UPMU_A_CAUSE, READ_ONCE(cpuc->cause)) ||
	    nla_put_u32(skb, UPMU_A_GENERATION, READ_ONCE(cpuc->generation)))
		return true;
	if (!cpuc->described)
		return false;
	return nla_put_u32(skb, UPMU_A_CORE_TYPE, pmu->type) ||
	       nla_put_u32(skb, UPMU_A_GENERAL, hweight64(pmu->general)) ||
	       nla_put_u32(skb, UPMU_A_FIXED, hweight64(pmu->fixed)) ||
	       (layout && nla_put_u32(skb, UPMU_A_LAYOUT, layout->id));
}

int upmu_reply_cpus(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct upmu_context *ctx;
	const struct upmu_lease *lease;
	long *cpu = &cb->args[0];

	mutex_lock(&upmu_mutex);
	cpus_read_lock();
	lease = upmu_member_lease();
	ctx = lease ? &lease->ctx : upmu_syswide_context();
	for (; *cpu < nr_cpu_ids; ++*cpu) {
		void *header;

		if (!cpu_present(*cpu))
			continue;
		header = reply_begin_message(skb, cb, UPMU_CMD_GET_CORES);
		if (!header || !reply_end_message(skb, header, reply_put_cpu(skb, *cpu, ctx)))
			break;
	}
	cpus_read_unlock();
	mutex_unlock(&upmu_mutex);
	return skb->len;
}

static bool reply_put_cpumask(struct sk_buff *skb, const struct cpumask *cpus)
{
	struct nlattr *attr = nla_reserve(skb, UPMU_A_CPUS, DIV_ROUND_UP(nr_cpu_ids, 8));
	unsigned int cpu;
	u8 *bytes;

	if (!attr)
		return true;
	bytes = memset(nla_data(attr), 0, nla_len(attr));
	for_each_cpu_and(cpu, cpus, cpu_present_mask)
		bytes[cpu / 8] |= BIT(cpu % 8);
	return false;
}

static bool reply_put_event(struct sk_buff *skb, const struct upmu_hw_layout *layout,
			    unsigned int i)
{
	const struct upmu_counter *counter = &layout->config.counter[i];
	const struct upmu_event_spec *event = &layout->event[i];
	struct nlattr *nest = nla_nest_start(skb, UPMU_A_EVENT);
	/* Only a width of 32 promises that the status page has the wraps. */
	u32 width = counter->width == 32 && layout->no_interrupt ? 31 : counter->width;

	if (!nest || nla_put_string(skb, UPMU_E_NAME, event->name) ||
	    nla_put_u32(skb, UPMU_E_TYPE, event->type) ||
	    nla_put_u64_64bit(skb, UPMU_E_CONFIG, event->config, UPMU_E_PAD) ||
	    nla_put_u32(skb, UPMU_E_FILTER, event->filter) ||
	    nla_put_u64_64bit(skb, UPMU_E_CODE, layout->code[i], UPMU_E_PAD) ||
	    nla_put_u32(skb, UPMU_E_INDEX, upmu_pmu_ops->index(counter->nr)) ||
	    nla_put_u32(skb, UPMU_E_WIDTH, width))
		return true;
	nla_nest_end(skb, nest);
	return false;
}

static bool reply_put_layout(struct sk_buff *skb, const struct upmu_hw_layout *layout,
			     const struct upmu_lease *lease)
{
	if (nla_put_u32(skb, UPMU_A_LAYOUT, layout->id) || reply_put_cpumask(skb, &layout->cpus) ||
	    nla_put_u32(skb, UPMU_A_CORE_TYPE, layout->pmu.type))
		return true;
	for (unsigned int i = 0; i < layout->config.count; i++) {
		if (reply_put_event(skb, layout, i))
			return true;
	}
	return lease && (nla_put_u32(skb, UPMU_A_LEASE, lease->id) ||
			 nla_put_u32(skb, UPMU_A_PID, upmu_tasks_pid(lease)) ||
			 nla_put_u32(skb, UPMU_A_THREADS, READ_ONCE(lease->threads)) ||
			 nla_put_u32(skb, UPMU_A_REFUSED, READ_ONCE(lease->refused)));
}

/* Layouts are listed in the order of their ids, so a dump resumes rightly when leases end. */
static bool reply_dump_context(struct sk_buff *skb, struct netlink_callback *cb,
			       const struct upmu_context *ctx, const struct upmu_lease *lease)
{
	const struct upmu_hw_layout *layout;

	list_for_each_entry(layout, &ctx->layouts, node) {
		void *header;

		if (layout->id <= cb->args[0])
			continue;
		header = reply_begin_message(skb, cb, UPMU_CMD_GET_LAYOUTS);
		if (!header ||
		    !reply_end_message(skb, header, reply_put_layout(skb, layout, lease)))
			return false;
		cb->args[0] = layout->id;
	}
	return true;
}

int upmu_reply_layouts(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct upmu_lease *lease, *own;

	mutex_lock(&upmu_mutex);
	if (upmu_syswide_context())
		reply_dump_context(skb, cb, upmu_syswide_context(), NULL);
	own = upmu_member_lease();
	list_for_each_entry(lease, &upmu_leases, node) {
		if (lease != own && !upmu_may_monitor(cb->skb))
			continue;
		if (!reply_dump_context(skb, cb, &lease->ctx, lease))
			break;
	}
	mutex_unlock(&upmu_mutex);
	return skb->len;
}
