/* SPDX-License-Identifier: MIT */
/* The protocol's messages, to and from the structures of control.h. No system calls. */
#ifndef UPMU_LIB_NETLINK_MESSAGE_H
#define UPMU_LIB_NETLINK_MESSAGE_H

#include "control.h"
#include "netlink.h"

int upmu_message_put_cpus(struct nl_msg *msg, const struct upmu_cpus *cpus);
/* One group if all the core types concerned encode the events alike, or else one for each. */
int upmu_message_put_request(struct nl_msg *msg, const struct upmu_request *request,
			     const struct upmu_topology *topology, const struct upmu_cpus *online);

void upmu_message_get_info(struct nlmsghdr *reply, struct upmu_info *info);
void upmu_message_get_core(struct nlmsghdr *reply, struct upmu_core_info *core);
void upmu_message_get_layout(struct nlmsghdr *reply, struct upmu_layout *layout);

#endif
