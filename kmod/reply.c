// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>

#include "reserve.h"
#include "syswide.h"
#include "task.h"
#include "netlink.h"
#include "reply.h"

/* Holds the largest layout: every event, with the longest name, and every CPU. */
#define DUMP_SIZE 12288

static void put_readers(struct sk_buff *skb)
{
	const struct upmu_claim *claim = upmu_machine_claim();
	const struct list_head *reader;
	u32 pids[UPMU_MAX_PIDS];
	unsigned int readers = 0, count = 0;

	if (claim) {
		list_for_each(reader, &claim->board->readers)
			readers++;
		count = upmu_board_pids(claim->board, pids, UPMU_MAX_PIDS);
	}
	nla_put_u32(skb, UPMU_A_READERS, readers);
	for (unsigned int i = 0; i < count; i++)
		nla_put_u32(skb, UPMU_A_PID, pids[i]);
}

void upmu_reply_info(struct sk_buff *skb, struct genl_info *info)
{
	void *header = genlmsg_put_reply(skb, info, &upmu_genl, 0, info->genlhdr->cmd);
	const struct upmu_lease *lease = upmu_member_lease();
	const char *reason = upmu_cores_unusable();

	nla_put_string(skb, UPMU_A_VERSION, UPMU_VERSION);
	nla_put_u32(skb, UPMU_A_FAMILY, reason ? UPMU_FAMILY_NONE : upmu_backend->family);
	if (reason)
		nla_put_string(skb, UPMU_A_REASON, reason);
	nla_put_u32(skb, UPMU_A_MODE, upmu_mode);
	nla_put_u32(skb, UPMU_A_CHANGES, upmu_hold_changes());
	nla_put_u32(skb, UPMU_A_MAX_THREADS, upmu_max_threads);
	if (lease)
		nla_put_u32(skb, UPMU_A_LEASE, lease->id);
	put_readers(skb);
	genlmsg_end(skb, header);
}

int upmu_reply_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = DUMP_SIZE;
	upmu_leases_settle();
	return 0;
}

static void *begin_message(struct sk_buff *skb, const struct netlink_callback *cb, u8 command)
{
	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &upmu_genl,
			   NLM_F_MULTI, command);
}

/* Returns false, with the message taken back, if it did not fit. */
static bool end_message(struct sk_buff *skb, void *header, bool full)
{
	if (full)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return !full;
}

static bool put_core(struct sk_buff *skb, unsigned int cpu, const struct upmu_claim *claim)
{
	const struct upmu_core *core = upmu_core(cpu);
	const struct upmu_pmu *pmu = &core->hw.pmu;
	const struct upmu_layout *layout =
		claim ? upmu_layouts_find(&claim->layouts, cpu, pmu->type) : NULL;

	if (nla_put_u32(skb, UPMU_A_CPU, cpu) ||
	    nla_put_u32(skb, UPMU_A_STATE, READ_ONCE(core->state)) ||
	    nla_put_u32(skb, UPMU_A_CAUSE, READ_ONCE(core->cause)) ||
	    nla_put_u32(skb, UPMU_A_GENERATION, READ_ONCE(core->generation)))
		return true;
	if (!core->described)
		return false;
	return nla_put_u32(skb, UPMU_A_CORE_TYPE, pmu->type) ||
	       nla_put_u32(skb, UPMU_A_GENERAL, hweight64(pmu->general)) ||
	       nla_put_u32(skb, UPMU_A_FIXED, hweight64(pmu->fixed)) ||
	       (layout && nla_put_u32(skb, UPMU_A_LAYOUT, layout->id));
}

int upmu_reply_cores(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct upmu_claim *claim;
	const struct upmu_lease *lease;
	long *cpu = &cb->args[0];

	mutex_lock(&upmu_mutex);
	cpus_read_lock();
	lease = upmu_member_lease();
	claim = lease ? &lease->claim : upmu_machine_claim();
	for (; *cpu < nr_cpu_ids; ++*cpu) {
		void *header;

		if (!cpu_present(*cpu))
			continue;
		header = begin_message(skb, cb, UPMU_CMD_GET_CORES);
		if (!header || !end_message(skb, header, put_core(skb, *cpu, claim)))
			break;
	}
	cpus_read_unlock();
	mutex_unlock(&upmu_mutex);
	return skb->len;
}

static bool put_cpus(struct sk_buff *skb, const struct cpumask *cpus)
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

static bool put_event(struct sk_buff *skb, const struct upmu_layout *layout, unsigned int i)
{
	const struct upmu_counter *counter = &layout->program.counter[i];
	const struct upmu_event *event = &layout->event[i];
	struct nlattr *nest = nla_nest_start(skb, UPMU_A_EVENT);
	/* Only a width of 32 promises that the status page has the wraps. */
	u32 width = counter->width == 32 && layout->no_interrupt ? 31 : counter->width;

	if (!nest || nla_put_string(skb, UPMU_E_NAME, event->name) ||
	    nla_put_u32(skb, UPMU_E_TYPE, event->type) ||
	    nla_put_u64_64bit(skb, UPMU_E_CONFIG, event->config, UPMU_E_PAD) ||
	    nla_put_u32(skb, UPMU_E_FILTER, event->filter) ||
	    nla_put_u64_64bit(skb, UPMU_E_CODE, layout->code[i], UPMU_E_PAD) ||
	    nla_put_u32(skb, UPMU_E_INDEX, upmu_backend->index(counter->nr)) ||
	    nla_put_u32(skb, UPMU_E_WIDTH, width))
		return true;
	nla_nest_end(skb, nest);
	return false;
}

static bool put_layout(struct sk_buff *skb, const struct upmu_layout *layout,
		       const struct upmu_lease *lease)
{
	if (nla_put_u32(skb, UPMU_A_LAYOUT, layout->id) || put_cpus(skb, &layout->cpus) ||
	    nla_put_u32(skb, UPMU_A_CORE_TYPE, layout->pmu.type))
		return true;
	for (unsigned int i = 0; i < layout->program.count; i++) {
		if (put_event(skb, layout, i))
			return true;
	}
	return lease && (nla_put_u32(skb, UPMU_A_LEASE, lease->id) ||
			 nla_put_u32(skb, UPMU_A_PID, upmu_members_pid(lease)) ||
			 nla_put_u32(skb, UPMU_A_THREADS, READ_ONCE(lease->threads)) ||
			 nla_put_u32(skb, UPMU_A_REFUSED, READ_ONCE(lease->refused)));
}

/* Layouts are listed in the order of their ids, so a dump resumes rightly when leases end. */
static bool dump_claim(struct sk_buff *skb, struct netlink_callback *cb,
		       const struct upmu_claim *claim, const struct upmu_lease *lease)
{
	const struct upmu_layout *layout;

	list_for_each_entry(layout, &claim->layouts, node) {
		void *header;

		if (layout->id <= cb->args[0])
			continue;
		header = begin_message(skb, cb, UPMU_CMD_GET_LAYOUTS);
		if (!header || !end_message(skb, header, put_layout(skb, layout, lease)))
			return false;
		cb->args[0] = layout->id;
	}
	return true;
}

int upmu_reply_layouts(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct upmu_lease *lease, *own;

	mutex_lock(&upmu_mutex);
	if (upmu_machine_claim())
		dump_claim(skb, cb, upmu_machine_claim(), NULL);
	own = upmu_member_lease();
	list_for_each_entry(lease, &upmu_leases, node) {
		if (lease != own && !upmu_may_monitor(cb->skb))
			continue;
		if (!dump_claim(skb, cb, &lease->claim, lease))
			break;
	}
	mutex_unlock(&upmu_mutex);
	return skb->len;
}
