/* SPDX-License-Identifier: GPL-2.0 */
/* What the module says about itself over netlink. None of it sends an IPI. */
#ifndef UPMU_REPLY_H
#define UPMU_REPLY_H

#include <net/genetlink.h>

#define UPMU_INFO_SIZE 2048

/* Needs upmu_mutex, and a message with room for UPMU_INFO_SIZE. */
void upmu_reply_info(struct sk_buff *skb, struct genl_info *info);
int upmu_reply_start(struct netlink_callback *cb);
int upmu_reply_cpus(struct sk_buff *skb, struct netlink_callback *cb);
int upmu_reply_layouts(struct sk_buff *skb, struct netlink_callback *cb);

#endif
