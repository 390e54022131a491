// SPDX-License-Identifier: GPL-2.0
#include <linux/rtnetlink.h>
#include <net/net_namespace.h>

#include "announce.h"
#include "cpu.h"
#include "netlink.h"

struct workqueue_struct *upmu_workqueue;
static struct cpumask pending;
static bool running;

static void send_to(struct net *net, unsigned int cpu)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&upmu_genl, net, 0))
		return;
	skb = genlmsg_new(2 * nla_total_size(sizeof(u32)), GFP_KERNEL);
	if (!skb)
		return;
	header = genlmsg_put(skb, 0, 0, &upmu_genl, 0, UPMU_CMD_CHANGED);
	if (!header || nla_put_u32(skb, UPMU_A_CPU, cpu) ||
	    nla_put_u32(skb, UPMU_A_GENERATION, READ_ONCE(upmu_cpu(cpu)->generation))) {
		nlmsg_free(skb);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_multicast_netns(&upmu_genl, net, skb, 0, 0, GFP_KERNEL);
}

static void send_pending(struct work_struct *work)
{
	unsigned int cpu;
	struct net *net;

	down_read(&net_rwsem);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, &pending) || !READ_ONCE(running))
			continue;
		for_each_net(net)
			send_to(net, cpu);
	}
	up_read(&net_rwsem);
}

static DECLARE_WORK(send_work, send_pending);

void upmu_notify(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &pending);
	queue_work(upmu_workqueue, &send_work);
}

void upmu_notify_start(void)
{
	WRITE_ONCE(running, true);
}

void upmu_notify_stop(void)
{
	flush_work(&send_work);
	WRITE_ONCE(running, false);
	flush_work(&send_work);
}
